#include "datasets/reviews.hpp"

#include "datasets/items.hpp"
#include "tests/datasets/tables.hpp"

namespace understudy::datasets {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

/// Each as "user|item|text|rating|Unix milliseconds", with -1 for what is missing.
std::vector<std::string> reviews_in(const data_file& file) {
  std::vector<std::string> rows;
  read_reviews(file, {}, [&](const review_row& input) {
    rows.push_back(fmt::format("{}|{}|{}|{}|{}", input.user(), input.item(), input.text(),
                               input.rating().value_or(-1),
                               input.time() ? input.time()->time_since_epoch().count() : -1));
  });
  return rows;
}

std::vector<std::string> items_in(const data_file& file) {
  std::vector<std::string> rows;
  read_items(file, {}, [&](const item_row& input) {
    rows.push_back(fmt::format("{}|{}|{}|{}", input.id(), input.title(), input.brand(), input.description()));
  });
  return rows;
}

/// The first review's time, in a file that has these times.
std::string first_time(const std::vector<std::string>& cells) {
  std::string file = "user\titem\ttext\tdate\n";
  for (const auto& cell : cells) {
    file += "u\ti\tt\t" + cell + "\n";
  }
  const auto first = with_file(file, reviews_in).at(0);
  return first.substr(first.rfind('|') + 1);
}

std::string time_refusal(const std::vector<std::string>& cells) {
  return refusal_of([&] { first_time(cells); });
}

/// Each rating as "user|item|rating|Unix milliseconds".
std::vector<std::string> ratings_in(const data_file& file) {
  std::vector<std::string> rows;
  const auto add = [&](const review_row& input) {
    rows.push_back(fmt::format("{}|{}|{}|{}", input.user(), input.item(), input.rating().value(),
                               input.time().value().time_since_epoch().count()));
  };
  read_reviews(file, {}, add, false);
  return rows;
}

TEST(reviews, reads_every_release_of_movielens_and_recbole) {
  const auto named_u_data = [](const data_file& file) { return ratings_in({file.path, "ml-100k/u.data"}); };
  for (const std::string_view file :
       {"7::12::4::978300760\r\n\r\n", "userId,movieId,rating,timestamp\n7,12,4.0,978300760\n",
        "user_id:token\titem_id:token\trating:float\ttimestamp:float\n7\t12\t4\t978300760.0\n"}) {
    EXPECT_THAT(with_file(file, ratings_in), ElementsAre("7|12|4|978300760000")) << file;
  }
  EXPECT_THAT(with_file("7\t12\t4\t978300760\n", named_u_data), ElementsAre("7|12|4|978300760000"));
  EXPECT_THAT(refusal_of([] { with_file("7\t12\t4\t978300760\n", ratings_in); }), HasSubstr("has no column"));
  EXPECT_THAT(refusal_of([] { with_file("7::12::4::978300760\n7::13::", ratings_in); }),
              HasSubstr("line 2: the row lacks the form of the first"));

  for (const std::string_view file :
       {"12::Caf\xE9 Nights: Part 2, The (1995)::Drama|Comedy\n",
        "12|Caf\xE9 Nights: Part 2, The "
        "(1995)|01-Jan-1995||http://example.org|0|0|0|1|1|1|0|0|0|0|0|0|0|0|0|0|0|0|0\n",
        "movieId,title,genres\n12,\"Café Nights: Part 2, The (1995)\",Drama|Comedy\n",
        "item_id:token\tmovie_title:token_seq\tclass:token_seq\n12\tCafé Nights: Part 2, The "
        "(1995)\tDrama\n"}) {
    EXPECT_THAT(with_file(file, items_in), ElementsAre("12|Café Nights: Part 2, The (1995)||")) << file;
  }
}

TEST(reviews, reads_each_layout) {
  for (
      const std::string_view file : {
          R"({"rating": 4.5, "title": "Headline", "text": "Good<br />pan", "images": [], "asin": "VARIANT",)"
          R"( "parent_asin": "B1", "user_id": "U1", "timestamp": 1706659200000})",
          R"({"overall": 4.5, "reviewTime": "01 1, 2020", "reviewerID": "U1", "asin": "B1", "summary": "Headline",)"
          R"( "reviewerName": "Ann", "reviewText": "Good\npan", "unixReviewTime": 1706659200})",
          "user,item,text,rating,time\nU1,B1,\"Good\npan\",４．５,１７０６６５９２００\n",
          "User;Item;Review;Stars;Date\nU1;B1;\"Good\npan\";4,5;31.01.2024\n",
          "Customer ID,SKU,Comment,Score,Created at\nU1,B1,Good<br>pan,4.5 out of 5 stars,31 Jan 2024\n",
      }) {
    EXPECT_THAT(with_file(file, reviews_in), ElementsAre("U1|B1|Good\npan|4.5|1706659200000")) << file;
  }
}

TEST(reviews, missing_values_are_empty) {
  EXPECT_THAT(with_file("user,item,text,rating,time\nNULL,#N/A,NaN,n/a,NaT\nNat,i,,,\n", reviews_in),
              ElementsAre("|||-1|-1", "Nat|i||-1|-1"));
}

TEST(reviews, refuses_a_rounded_id_and_a_rating_in_words) {
  const auto refusal = [](const std::string& line) {
    return refusal_of([&] { with_file("user,item,text,rating,time\n" + line, reviews_in); });
  };
  EXPECT_THAT(refusal("u,9.78032E+12,t,5,2024-01-31"), HasSubstr("line 2: a spreadsheet has rounded the id"));
  EXPECT_THAT(refusal("\"u\nv\",i,t,5,2024-01-31"),
              HasSubstr("line 2: the id that starts \"u\" has several"));
  EXPECT_THAT(refusal("u,i,t,good,2024-01-31"), HasSubstr("line 2: \"good\" is not a rating"));
}

TEST(reviews, reads_the_usual_spellings_of_a_time) {
  for (const char* day : {"1706659200",
                          "1706659200.0",
                          "1706659200000",
                          "1706659200000000",
                          "1706659200000000000",
                          "1,706,659,200",
                          "1.7066592E9",
                          "45322",
                          "20240131",
                          "2024-01-31",
                          "2024/1/31",
                          "2024年1月31日",
                          "２０２４/１/３１(水)",
                          "01 31, 2024",
                          "1/31/2024",
                          "1/31/24",
                          "31/01/2024",
                          "31-Jan-24",
                          "January 31st, 2024",
                          "Wednesday, 31 January 2024",
                          "1/31/2024 12:00 AM",
                          "Reviewed in Canada on January 31, 2024"}) {
    EXPECT_EQ(first_time({day}), "1706659200000") << day;
  }
  for (const char* afternoon :
       {"2024-01-31T13:30:00Z", "2024-01-31 13:30", "2024-01-31T22:30:00.000+09:00",
        "Wed, 31 Jan 2024 08:30:00 -0500", "Jan 31, 2024 at 1:30 pm", "45322,5625", "20240131133000",
        "20240131T133000Z", "2024年1月31日（水）13時30分", "2024/01/31 午後1:30", "2024-01-31 22:30 JST",
        "Wed Jan 31 13:30:00 +0000 2024", "Wed Jan 31 2024 22:30:00 GMT+0900 (Japan Standard Time)"}) {
    EXPECT_EQ(first_time({afternoon}), "1706707800000") << afternoon;
  }
  EXPECT_EQ(first_time({"2024-01-31T00:00:00.250"}), "1706659200250");
}

TEST(reviews, any_row_may_settle_the_order_of_day_and_month) {
  EXPECT_EQ(first_time({"01/02/2024", "13/02/2024"}), first_time({"2024-02-01"}));
  EXPECT_EQ(first_time({"01/02/2024", "02/13/2024"}), first_time({"2024-01-02"}));
  EXPECT_EQ(first_time({"01.02.2024"}), first_time({"2024-02-01"}));
  EXPECT_THAT(time_refusal({"01/02/2024", "03/04/2024"}),
              HasSubstr("line 2: the date \"01/02/2024\" is ambiguous"));
  EXPECT_THAT(time_refusal({"24/01/31"}), HasSubstr("is ambiguous"));
  EXPECT_THAT(time_refusal({"13/02/2024", "02/13/2024"}),
              HasSubstr("line 3: \"02/13/2024\" has its day and month"));
}

TEST(reviews, refuses_a_time_that_it_cannot_read_exactly) {
  for (const char* cell : {"yesterday", "2023-02-29", "31/31/2024", "5 Foo 2024", "2024-01-31 25:00",
                           "2024-01-31 10:00 EST", "1.70666E+12", "1e300", "-5"}) {
    EXPECT_THAT(time_refusal({cell}), HasSubstr("is not a time")) << cell;
  }
}

TEST(items, reads_each_layout) {
  for (const std::string_view file : {
           R"({"details": {"Brand": "no"}, "title": "Pot &amp; lid", "description": ["Big.", "", "Red."],)"
           R"( "store": "Acme", "parent_asin": "B1"})"
           "\n{}",
           R"({'asin': 'B1', 'title': 'Pot &amp; lid', 'brand': 'Acme', 'description': 'Big.<br>Red.'})",
           R"({"B1": {"id": 9, "title": "Pot & lid", "store": "Acme", "description": "Big.\nRed."}})",
           "Product ID,Name,Brand,Description\nB1,Pot & lid,Acme,\"['Big.', '', 'Red.']\"\n",
       }) {
    EXPECT_THAT(with_file(file, items_in), ElementsAre("B1|Pot & lid|Acme|Big.\nRed.")) << file;
  }
}

TEST(items, a_scrap_of_a_web_page_is_no_title) {
  EXPECT_THAT(with_file("id\ttitle\n1\t<span class=\"a-size-medium\"\n2\t Maps\" />\n3\t[Used] Pan, 12\"\n",
                        items_in),
              ElementsAre("1|||", "2|||", "3|[Used] Pan, 12\"||"));
}

TEST(public_files, every_amazon_file_opens) {
  struct sample {
    const char* name;
    std::vector<std::string> (*read)(const data_file&);
    std::size_t rows;
  };
  for (const auto& [name, read, rows] : {
           sample{"amazon2023_all_beauty/filtered_user_reviews.json.gz", reviews_in, 2544},
           sample{"amazon2023_all_beauty/All_Beauty.jsonl.gz", reviews_in, 2544},
           sample{"amazon2023_all_beauty/meta_All_Beauty.jsonl.gz", items_in, 356},
           sample{"amazon2023_native_samples/Software.jsonl.gz", reviews_in, 1000},
           sample{"amazon2023_native_samples/Gift_Cards.jsonl", reviews_in, 10},
           sample{"amazon2023_native_samples/Software_product_titles.json", items_in, 801},
           sample{"amazon2023_native_samples/meta_Gift_Cards.jsonl.gz", items_in, 1137},
           sample{"amazon2018_magazine_subscriptions/meta_Magazine_Subscriptions.json.gz", items_in, 3385},
           sample{"movielens_small/ratings.csv.gz", ratings_in, 100'836},
           sample{"movielens_small/movies.csv.gz", items_in, 9742},
           sample{"amazon2014_meta_sample/meta_Amazon_Instant_Video.json.gz", items_in, 200},
       }) {
    const auto path = testing::public_data(name);
    if (!path) {
      GTEST_SKIP() << "The public data set " << name << " is absent.";
    }
    EXPECT_EQ(read({*path, name}).size(), rows) << name;
  }
}

}  // namespace
}  // namespace understudy::datasets
