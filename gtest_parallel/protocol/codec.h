// Values to bytes and back. Both ends are the same version on the same machine,
// so numbers go as they lie in memory, and fields go in order, without names.
//
// One function lists a struct's fields for both directions:
//
//   auto Fields(Lease& v) { return std::tie(v.tests, v.iteration); }

#ifndef GTEST_PARALLEL_PROTOCOL_CODEC_H_
#define GTEST_PARALLEL_PROTOCOL_CODEC_H_

#include <chrono>
#include <cstdint>
#include <cstring>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <type_traits>
#include <variant>
#include <vector>

#include "absl/strings/string_view.h"

namespace gtest_parallel::internal {

class Encoder {
 public:
  explicit Encoder(std::string& bytes) : bytes_(bytes) {}

  template <typename T>
  void Put(const T& value) {
    if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) {
      bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
    } else if constexpr (!std::is_empty_v<T>) {
      std::apply([this](const auto&... field) { (this->Put(field), ...); },
                 Fields(const_cast<T&>(value)));
    }
  }
  void Put(std::chrono::nanoseconds time) { Put(time.count()); }
  void Put(const std::string& text) {
    PutSize(text.size());
    bytes_ += text;
  }
  template <typename T>
  void Put(const std::vector<T>& items) {
    PutSize(items.size());
    for (const T& item : items) Put(item);
  }
  void Put(const std::map<std::string, std::string>& pairs) {
    PutSize(pairs.size());
    for (const auto& [key, value] : pairs) {
      Put(key);
      Put(value);
    }
  }
  template <typename T>
  void Put(const std::optional<T>& value) {
    Put(value.has_value());
    if (value) Put(*value);
  }
  template <typename... T>
  void Put(const std::variant<T...>& choice) {
    Put(static_cast<uint8_t>(choice.index()));
    std::visit([this](const auto& value) { this->Put(value); }, choice);
  }

 private:
  void PutSize(size_t size) { Put(static_cast<uint32_t>(size)); }

  std::string& bytes_;
};

// Takes any bytes safely. It does not check that an enum is in range.
class Decoder {
 public:
  explicit Decoder(absl::string_view bytes) : rest_(bytes) {}

  // Whether the bytes held exactly what was got.
  bool IsComplete() const { return ok_ && rest_.empty(); }

  template <typename T>
  void Get(T& value) {
    if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) {
      const absl::string_view bytes = Take(sizeof value);
      if (ok_) std::memcpy(&value, bytes.data(), sizeof value);
    } else if constexpr (!std::is_empty_v<T>) {
      std::apply([this](auto&... field) { (this->Get(field), ...); },
                 Fields(value));
    }
  }
  void Get(bool& value) { value = Next<uint8_t>() != 0; }
  void Get(std::chrono::nanoseconds& time) {
    time = std::chrono::nanoseconds(Next<std::chrono::nanoseconds::rep>());
  }
  void Get(std::string& text) { text = std::string(Take(Next<uint32_t>())); }
  template <typename T>
  void Get(std::vector<T>& items) {
    for (auto left = Next<uint32_t>(); left > 0 && ok_; --left)
      Get(items.emplace_back());
  }
  void Get(std::map<std::string, std::string>& pairs) {
    for (auto left = Next<uint32_t>(); left > 0 && ok_; --left)
      Get(pairs[Next<std::string>()]);
  }
  template <typename T>
  void Get(std::optional<T>& value) {
    if (Next<bool>()) Get(value.emplace());
  }
  template <typename... T>
  void Get(std::variant<T...>& choice) {
    const size_t wanted = Next<uint8_t>();
    ok_ = ok_ && wanted < sizeof...(T);
    size_t index = 0;
    ((index++ == wanted ? Get(choice.template emplace<T>()) : void()), ...);
  }

 private:
  template <typename T>
  T Next() {
    T value{};
    Get(value);
    return value;
  }
  absl::string_view Take(size_t size) {
    ok_ = ok_ && size <= rest_.size();
    const absl::string_view taken = rest_.substr(0, ok_ ? size : 0);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  absl::string_view rest_;
  bool ok_ = true;
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_PROTOCOL_CODEC_H_
