#include <cctype>
#include <string>
#include <vector>

#include "gtest_parallel/gtest_parallel.h"

int main(int argc, char** argv) {
  // No code of the user's reads these arguments, so -j N can be ours.
  static auto& words = *new std::vector<std::string>(argv, argv + argc);
  int kept = 1;
  bool past_dashes = false;
  for (auto word = words.begin() + (argc > 0 ? 1 : 0); word != words.end();
       ++word) {
    past_dashes = past_dashes || *word == "--";
    const bool is_joined =
        word->rfind("-j", 0) == 0 &&
        std::isdigit(static_cast<unsigned char>((*word)[2])) != 0;
    if (!past_dashes && (is_joined || *word == "-j")) {
      std::string jobs = word->substr(2);
      if (!is_joined && word + 1 != words.end()) jobs = *++word;
      *word = "--parallel_jobs=" + jobs;
    }
    argv[kept++] = word->data();
  }
  if (kept < argc) argc = kept;
  gtest_parallel::Init(&argc, argv);
  return gtest_parallel::RunAllTests();
}
