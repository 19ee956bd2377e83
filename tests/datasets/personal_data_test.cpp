#include "datasets/personal_data.hpp"

#include <gtest/gtest.h>

#include <vector>

namespace understudy::datasets {
namespace {

using cells = std::vector<std::string>;

bool is_flagged(const std::string& column, const cells& values) {
  personal_data_screen screen{row_subject::person};
  for (const auto& value : values) {
    screen.observe(column, value);
  }
  return !screen.findings().empty();
}

TEST(personal_data, is_known_by_a_columns_name) {
  for (const auto* column : {"name", "FirstName", "last_name", "E-Mail", "RecipientEmail", "IPAddress",
                             "Phone Number", "card_last4", "DOB", "zip", "address_line_1", "Support notes",
                             "氏名", "メールアドレス", "電話番号"}) {
    EXPECT_TRUE(is_flagged(column, {"x"})) << column;
  }
  for (const auto* column :
       {"age", "gender", "phone_brand", "store name", "email_opt_in", "has_credit_card", "income", "年齢"}) {
    EXPECT_FALSE(is_flagged(column, {"x"})) << column;
  }
}

TEST(personal_data, is_known_by_its_values_whatever_the_column_is_called) {
  for (const auto& values : std::vector<cells>{{"", "a@example.com"},
                                               {"+44 20 7946 0000"},
                                               {"(202) 555-0100"},
                                               {"090-0000-0000"},
                                               {"4242 4242 4242 4242"},
                                               {"192.0.2.1"},
                                               {"@zed_quill"},
                                               {"example.com/in/zed-quill"},
                                               {"Diabetic; still owes £400"},
                                               {"12 Mill Lane"},
                                               {"Zed Quill", "Yan Rook", "Xia Thorn"},
                                               {"山田 太郎", "鈴木 花子", "田中 一郎"},
                                               {"R_1a2b3c4d", "R_9z8y7x6w", "R_5k5k5k5k"},
                                               {"Rang twice about the bill."},
                                               {"請求の件で二度電話があった。"}}) {
    EXPECT_TRUE(is_flagged("c", values)) << values.back();
  }
  for (const auto& values :
       std::vector<cells>{{"34", "51", "27"},
                          {"18-34", "35-54", "55+"},
                          {"$50,000 - $74,999"},
                          {"0.0123456789"},
                          {"2024-01-31", "2023-05-02", "2022-11-30"},
                          {"New York", "San Diego", "El Paso", "New York", "San Diego", "El Paso"},
                          {"Some college, no degree", "High school"},
                          {"東京都", "大阪府", "北海道"}}) {
    EXPECT_FALSE(is_flagged("c", values)) << values.back();
  }
}

}  // namespace
}  // namespace understudy::datasets
