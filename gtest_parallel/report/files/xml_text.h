// Makes arbitrary bytes fit for XML.

#ifndef GTEST_PARALLEL_REPORT_FILES_XML_TEXT_H_
#define GTEST_PARALLEL_REPORT_FILES_XML_TEXT_H_

#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"

namespace gtest_parallel::internal {

// Without what XML cannot hold. Markup is left as it is.
std::string XmlCharacters(absl::string_view bytes);

// As in CTest's files: a control character that XML cannot hold gives way to
// a mark with its number.
std::string WithControlsMarked(absl::string_view bytes);

// A blank, and name="value".
std::string Attribute(absl::string_view name, const absl::AlphaNum& value);

std::string Cdata(absl::string_view bytes);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_REPORT_FILES_XML_TEXT_H_
