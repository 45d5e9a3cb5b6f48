#ifndef GTEST_PARALLEL_OS_TEMP_FOLDER_H_
#define GTEST_PARALLEL_OS_TEMP_FOLDER_H_

#include <string>
#include <utility>

#include "absl/status/statusor.h"

namespace gtest_parallel::internal::os {

// A folder for its owner alone, removed with all it holds when this object
// goes. The removal follows no symbolic link.
class TempFolder {
 public:
  // A new folder whose path is `prefix` and six random characters.
  static absl::StatusOr<TempFolder> CreateUnique(const std::string& prefix);

  TempFolder(TempFolder&& other) noexcept
      : path_(std::exchange(other.path_, "")) {}
  TempFolder& operator=(TempFolder&& other) noexcept {
    path_.swap(other.path_);
    return *this;
  }
  ~TempFolder();

  // Gives an empty folder a new name, which costs far less than removing it
  // and making another. False if it is not as good as new.
  bool Renew();
  // Whether it is still there, as it was made.
  bool IsEmpty() const;

  const std::string& path() const { return path_; }

  // The folder stays, for its owner alone. Returns its path.
  std::string Keep();

  // A test that root runs may become another user. So for root alone, this lets
  // others pass through the folder, or also write in it. They cannot list it.
  enum class Guests { kPass, kWrite };
  void Admit(Guests guests) const;

 private:
  explicit TempFolder(std::string path) : path_(std::move(path)) {}

  std::string path_;
};

// Whether it is a folder, and no link, and this user owns it.
bool IsOwnFolder(const std::string& path);

// A file, or a folder with all it holds. It follows no symbolic link.
void RemoveAll(const std::string& path);

// Where temporary files go: TEST_TMPDIR, TMPDIR or /tmp, from the root.
std::string TempRoot();

}  // namespace gtest_parallel::internal::os

#endif  // GTEST_PARALLEL_OS_TEMP_FOLDER_H_
