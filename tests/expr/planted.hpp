// A header of the user's own gives the cells of planted.toml units of their own, which build fast.
#pragma once
