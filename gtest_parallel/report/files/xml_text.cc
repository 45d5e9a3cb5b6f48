#include "gtest_parallel/report/files/xml_text.h"

#include <algorithm>

#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "gtest_parallel/model/text.h"

namespace gtest_parallel::internal {
namespace {

bool IsForbiddenInXml(char c) {
  return static_cast<unsigned char>(c) < ' ' && c != '\t' && c != '\n' &&
         c != '\r';
}

}  // namespace

std::string WithControlsMarked(absl::string_view bytes) {
  std::string text;
  for (const char c : bytes) {
    if (IsForbiddenInXml(c)) {
      absl::StrAppendFormat(&text, "[NON-XML-CHAR-0x%X]", c);
    } else {
      text += c;
    }
  }
  return text;
}

// XML has no way to write these characters. Stock drops the controls too.
std::string XmlCharacters(absl::string_view bytes) {
  std::string text = ValidUtf8(bytes);
  text.erase(std::remove_if(text.begin(), text.end(), IsForbiddenInXml),
             text.end());
  absl::StrReplaceAll(
      {{"\xEF\xBF\xBE", "\xEF\xBF\xBD"}, {"\xEF\xBF\xBF", "\xEF\xBF\xBD"}},
      &text);
  return text;
}

std::string Attribute(absl::string_view name, const absl::AlphaNum& value) {
  // Each test has several attributes, and nearly none needs an escape.
  const absl::string_view text = value.Piece();
  if (std::all_of(text.begin(), text.end(), [](char c) {
        return c > '\'' && c <= '~' && c != '<' && c != '>';
      })) {
    return absl::StrCat(" ", name, "=\"", text, "\"");
  }
  return absl::StrCat(
      " ", name, "=\"",
      absl::StrReplaceAll(XmlCharacters(text), {{"<", "&lt;"},
                                                {">", "&gt;"},
                                                {"&", "&amp;"},
                                                {"'", "&apos;"},
                                                {"\"", "&quot;"},
                                                {"\t", "&#x09;"},
                                                {"\n", "&#x0A;"},
                                                {"\r", "&#x0D;"}}),
      "\"");
}

std::string Cdata(absl::string_view bytes) {
  return absl::StrCat("<![CDATA[",
                      absl::StrReplaceAll(XmlCharacters(bytes),
                                          {{"]]>", "]]>]]&gt;<![CDATA["}}),
                      "]]>");
}

}  // namespace gtest_parallel::internal
