#include "shop.h"

#include <numeric>

static int discount = 0;

void SetDiscount(int percent) { discount = percent; }

int Total(const std::vector<int>& prices) {
  const int sum = std::accumulate(prices.begin(), prices.end(), 0);
  return sum - sum * discount / 100;
}

int Average(const std::vector<int>& prices) {
  const int count = static_cast<int>(prices.size());
  return Total(prices) / count;
}

std::string Format(int price) {
  const std::string cents = std::to_string(100 + price % 100).substr(1);
  return "$" + std::to_string(price / 100) + "." + cents;
}
