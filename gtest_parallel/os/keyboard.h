#ifndef GTEST_PARALLEL_OS_KEYBOARD_H_
#define GTEST_PARALLEL_OS_KEYBOARD_H_

#include <sys/types.h>
#include <termios.h>

#include <memory>
#include <string>

#include "gtest_parallel/os/file.h"

namespace gtest_parallel::internal::os {

// While it lives, the terminal hands over each key as it is typed, and does not
// echo it. Ctrl-C and Ctrl-Z stay signals. If this process dies without running
// the destructor, a small child that waits for that restores the terminal.
class Keyboard {
 public:
  // Null unless stdin and stdout are a terminal, and we are in its foreground.
  static std::unique_ptr<Keyboard> Open();
  Keyboard(const Keyboard&) = delete;
  Keyboard& operator=(const Keyboard&) = delete;
  ~Keyboard();

  // False once the terminal has hung up, or a shell has taken it back.
  bool IsOurs() const;
  // Readable when a key has been typed.
  static int descriptor();
  // What has been typed since the last call. It does not wait.
  std::string Read() const;

 private:
  explicit Keyboard(const termios& before);
  bool HasOurModes() const;
  void Restore() const;

  const termios before_;
  termios ours_;
  Descriptor lifeline_;
  pid_t restorer_ = 0;
};

}  // namespace gtest_parallel::internal::os

#endif  // GTEST_PARALLEL_OS_KEYBOARD_H_
