// Cells that include a header of their own get a unit of their own, which keeps these tests quick.
// This one adds nothing to HIP.
#pragma once
