#include "gtest_parallel/code/googletest_names.h"

#include <algorithm>
#include <charconv>
#include <initializer_list>

#include "gtest_parallel/code/module.h"
#include "re2/re2.h"

namespace gtest_parallel::internal::code {
namespace {

bool HasAny(std::string_view symbol,
            std::initializer_list<std::string_view> pieces) {
  return std::any_of(pieces.begin(), pieces.end(), [&](std::string_view piece) {
    return Has(symbol, piece);
  });
}

}  // namespace

bool IsInitialiser(std::string_view symbol) {
  if (BeginsWith(symbol, "_GLOBAL__sub_I_") ||
      BeginsWith(symbol, "__cxx_global_") || BeginsWith(symbol, "__tcf_"))
    return true;
  return HasAny(symbol, {"__static_initialization_and_destruction",
                         "_Test13AddToRegistryEv", "_EvalGenerat"});
}

bool IsInternalToGoogleTest(std::string_view symbol) {
  const size_t at = symbol.substr(0, 24).find("7testing8internal");
  return at != std::string_view::npos && BeginsWith(symbol, "_Z") &&
         symbol.find_first_not_of("_ZNKLTVIS") == at;
}

bool CreatesTest(std::string_view symbol) {
  return BeginsWith(symbol, "_Z") && Has(symbol.substr(0, 16), "7testing") &&
         symbol.size() > 14 &&
         symbol.substr(symbol.size() - 14) == "10CreateTestEv";
}

bool LeadsToTests(std::string_view symbol) {
  return IsInternalToGoogleTest(symbol) &&
         HasAny(symbol.substr(0, 56),
                {"TestFactory", "TestMetaFactory", "TypeParameterizedTest"});
}

std::string_view SuiteOf(std::string_view symbol) {
  constexpr std::string_view kOfTypedTests = "gtest_suite_";
  // A name stands after its length.
  while (!symbol.empty()) {
    size_t size = 0;
    const char* const start =
        std::from_chars(symbol.data(), symbol.data() + symbol.size(), size).ptr;
    symbol.remove_prefix(
        std::max<size_t>(static_cast<size_t>(start - symbol.data()), 1));
    std::string_view name = symbol.substr(0, size);
    symbol.remove_prefix(name.size());
    if (BeginsWith(name, kOfTypedTests)) {
      name.remove_prefix(kOfTypedTests.size());
    } else if (name.size() < 5 || name.substr(name.size() - 5) != "_Test") {
      continue;
    }
    return name.substr(0, name.find('_', 1));
  }
  return {};
}

bool SetsUpSuite(std::string_view symbol) {
  return HasAny(symbol, {"14SetUpTestSuiteEv", "13SetUpTestCaseEv"});
}

bool IsOfRegistration(std::string_view symbol) {
  return IsInternalToGoogleTest(symbol) || SetsUpSuite(symbol) ||
         symbol == "__dso_handle" ||
         BeginsWith(symbol, "_ZN7testing7Message") ||
         BeginsWith(symbol, "_ZNK7testing7Message") ||
         HasAny(symbol, {"_Test10test_info_E", "24gtest_registering_dummy_E",
                         "17TearDownTestSuiteEv", "16TearDownTestCaseEv",
                         "8UnitTest27parameterized_test_registryEv"});
}

bool IsHarmless(std::string_view symbol) {
  static const auto& harmless = *new RE2(
      "_Zn[wa]|_Zd[la]|_ZT[VIST]|_Unwind_|__cxa_|__gxx_personality"
      "|__stack_chk_fail|__dynamic_cast|__assert_fail|__libc_single_threaded"
      "|__pthread_key_create|__ctype_"
      "|(abort|malloc|free|bcmp|is(space|alnum|alpha|digit)|to(upper|lower))$"
      "|(__)?(mem|str|wcs|wmem)(len|n?cmp|cpy|move|set|chr)"
      "|_ZNK?S[aos]|_ZNSt8ios_base(4Init|[CD])|_ZNSt6locale[CD]|_ZStls"
      "|_ZNK?St8__detail"
      "|_ZNK?St(7__cxx11|3__1)?[0-9]+(basic_(o?stringstream|string|i?ostream"
      "|ios|streambuf)|char_traits|ctype|allocator|[a-z_]+_error|exception|bad_"
      ")"
      "|_ZSt[0-9]+(__throw_|_Rb_tree_|__ostream_insert|_Hash_bytes|cerr|endl"
      "|terminate|ios_base_library_init|nothrow)",
      RE2::Latin1);
  re2::StringPiece rest(symbol.data(), symbol.size());
  return RE2::Consume(&rest, harmless);
}

}  // namespace gtest_parallel::internal::code
