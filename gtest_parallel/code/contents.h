// Gives each part its digest, and finds what it uses.
//
// A digest covers the part's bytes, with each address replaced by what lies
// there: the name of another part, the name of a symbol, or the very bytes of
// data that has no name. So it stays when other parts change or move.

#ifndef GTEST_PARALLEL_CODE_CONTENTS_H_
#define GTEST_PARALLEL_CODE_CONTENTS_H_

#include <vector>

#include "gtest_parallel/code/decoder.h"
#include "gtest_parallel/code/exception_tables.h"
#include "gtest_parallel/code/module.h"

namespace gtest_parallel::internal::code {

// A function that is entered or read elsewhere than at its start loses its
// site.
void FindContents(Module& module, const std::vector<Frame>& frames,
                  Decoder& decoder);

}  // namespace gtest_parallel::internal::code

#endif  // GTEST_PARALLEL_CODE_CONTENTS_H_
