// The least that a process for each entry can cost. Preloaded into a program,
// this forks it before main for each line of the file that BARE_FORKS names,
// waits for the fork, and does nothing else. A line holds an entry's arguments,
// each after a tab. Under GTEST_TOTAL_SHARDS it takes its share of the lines.

#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace gtest_parallel::internal {
namespace {

using Main = int (*)(int, char**, char**);

Main programs_main = nullptr;

int TakeNumber(const char* variable, int otherwise) {
  const char* const value = std::getenv(variable);
  const int number = value == nullptr
                         ? otherwise
                         : static_cast<int>(std::strtol(value, nullptr, 10));
  unsetenv(variable);
  return number;
}

int ForkEach(int /*argc*/, char** argv, char** /*variables*/) {
  const int shards = TakeNumber("GTEST_TOTAL_SHARDS", 1);
  const int shard = TakeNumber("GTEST_SHARD_INDEX", 0);
  unsetenv("LD_PRELOAD");
  char* lines = nullptr;
  size_t size = 0;
  FILE* const file = std::fopen(std::getenv("BARE_FORKS"), "r");
  if (file == nullptr || getdelim(&lines, &size, '\0', file) < 0) return 2;
  std::fclose(file);

  int passed = 0;
  for (int number = 0; *lines != '\0'; ++number) {
    char* line = strsep(&lines, "\n") + 1;
    if (number % shards != shard) continue;
    if (fork() == 0) {
      static std::array<char*, 256> words = {argv[0]};
      size_t count = 1;
      while (line != nullptr && count + 1 < words.size())
        words[count++] = strsep(&line, "\t");
      return programs_main(static_cast<int>(count), words.data(), environ);
    }
    int status = 0;
    if (wait(&status) < 0 || status != 0) _exit(1);
    ++passed;
  }
  dprintf(STDOUT_FILENO, "\n%d forks passed\n", passed);
  _exit(0);
}

}  // namespace

int StartMain(Main program, int argc, char** argv, void* a, void* b, void* c,
              void* d) __asm__("__libc_start_main");
int StartMain(Main program, int argc, char** argv, void* a, void* b, void* c,
              void* d) {
  programs_main = program;
  return reinterpret_cast<decltype(&StartMain)>(
      dlsym(RTLD_NEXT, "__libc_start_main"))(ForkEach, argc, argv, a, b, c, d);
}

}  // namespace gtest_parallel::internal
