#ifndef EXAMPLES_TUTORIAL_SHOP_H_
#define EXAMPLES_TUTORIAL_SHOP_H_

#include <string>
#include <vector>

// Prices are in cents.
int Total(const std::vector<int>& prices);
int Average(const std::vector<int>& prices);
std::string Format(int price);

// For all later totals.
void SetDiscount(int percent);

#endif  // EXAMPLES_TUTORIAL_SHOP_H_
