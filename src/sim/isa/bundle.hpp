// Chooses one code object from clang's offload bundle, which may be compressed and may hold
// several. Whatever is amiss in a bundle or a code object throws std::out_of_range.
#pragma once

#include <llvm/Support/Error.h>
#include <llvm/Support/MemoryBuffer.h>

#include <stdexcept>

namespace hipsweep::isa {

inline void check(llvm::Error error) {
  if (error) throw std::out_of_range(llvm::toString(std::move(error)));
}

template <class T>
T checked(llvm::Expected<T> expected) {
  check(expected.takeError());
  return std::move(*expected);
}

// The code object for the architecture that was asked for. If none was, it prefers that of the last
// bundle, so that all parts of a program run as one GPU. What is no bundle comes back as it is.
std::unique_ptr<llvm::MemoryBuffer> unbundled(llvm::StringRef bytes);

}  // namespace hipsweep::isa
