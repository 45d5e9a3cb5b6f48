#ifndef GTEST_PARALLEL_REPORT_STYLE_H_
#define GTEST_PARALLEL_REPORT_STYLE_H_

namespace gtest_parallel::internal {

// How the console's text looks.
struct Style {
  bool color = false;
  // A terminal shows the text, so what tests print must not control it.
  bool terminal = false;
  bool brief = false;             // --gtest_brief
  bool print_time = true;         // --gtest_print_time
  bool names_json_cases = false;  // --gtest_output=json is given.
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_REPORT_STYLE_H_
