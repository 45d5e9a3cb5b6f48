// The fixed parts of the page. Between them lies the run, as JSON.

#ifndef GTEST_PARALLEL_REPORT_HTML_PAGE_H_
#define GTEST_PARALLEL_REPORT_HTML_PAGE_H_

#include "absl/strings/string_view.h"

namespace gtest_parallel::internal {

// Styles and markup. Tests and bookmarks rely on the elements' ids.
absl::string_view PageMarkup();

// Reads the element "data", whose fields html.cc describes.
absl::string_view PageScript();
// Draws the timeline. Runs after PageScript, and uses its names.
absl::string_view TimelineScript();

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_REPORT_HTML_PAGE_H_
