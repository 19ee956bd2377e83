#include "simulation/refusals.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <string>

namespace understudy::simulation {
namespace {

bool matches(std::string_view text, const RE2& pattern) {
  return RE2::PartialMatch({text.data(), text.size()}, pattern);
}

/// The speaker must be the AI, so that a product may be one and an AI researcher may speak.
std::string english_ai_talk() {
  const std::string an_ai =
      R"((?: just| only| merely)? an? (?:(?:large |AI |text-based )*language model)"
      R"(|(?:AI|virtual|digital|helpful AI) (?:assistant|model)|AI|artificial intelligence|LLM|chatbot))";
  const std::string created = "(?:developed|created|trained|made|designed)";
  return R"((?:^|[[:punct:]]\s*|\n|\b(?:but|and|though) )(?:as|being))" + an_ai + R"((?: \([^)]*\)|,? )" +
         created + R"( by [\w ]+)?,? (?:I|my)\b|\bI(?: am|['’]m)(?: [\w-]+,)?)" + an_ai +
         R"((?:\s*(?:[,.;:(!—"]|$)| (?:I|and|so|that|with|without|)" + created +
         R"()\b)|\bI(?: am|['’]m) [\w-]+, )" + created +
         R"( by\b|\bI (?:do not|don['’]t) have (?:any )?)"
         R"((?:personal (?:opinions|experiences|preferences|feelings)|a physical (?:body|form)))";
}

/// It opens the reply or a text in its JSON, and what it declines is the request and nothing else.
std::string english_refusal() {
  const std::string request =
      "(?:that|this|(?:that|this|your|the|such an?) (?:request|question|survey|task))";
  const std::string end = R"(\s*(?:[.!,;"]|$))";
  const std::string decline = " (?:must |have to |respectfully )*decline";
  const std::string output_noun =
      "(?:opinion|answer|response|review|rating|content|information|assistance)s?";
  return R"((?:^|":)\W*(?:(?:(?:I['’]m |I am )?(?:really |very |so )?(?:sorry|afraid)|I apologi[sz]e|unfortunately))"
         R"(\W+(?:but )?)?I(?:)" +
         decline + end +
         R"(|(?: cannot| can['’]t| can not| won['’]t| will not|(?: am|['’]m) (?:unable|not able) to)"
         R"(|(?:['’]d| would)? (?:rather not|prefer not to)|)" +
         decline +
         "(?: to)?"
         R"(| (?:do not|don['’]t) feel comfortable)(?: be able to)?(?:)"
         " (?:help|assist|comply|fulfill?|answer|respond|comment|participate|take part|continue|do|provide)"
         "(?: you)?(?: (?:with|to|in|on))?(?: here| " +
         request + ")?" + end +
         R"(| say\W*$| role-?play| impersonat| pretend(?:ing)? to be (?:an?|this|that|some\w+) )"
         "| (?:provide|give|offer|share|write|create|generate)(?: you)?(?: an?| any)?"
         "(?: (?:personal|fake|false|fabricated|fictional|misleading|such|that) " +
         output_noun + "| " + output_noun + "(?:" + end +
         R"(| (?:for|of|on) (?:an? |this )?(?:product|item)s? (?:that )?I\b)))))";
}

constexpr std::string_view japanese_ai_talk =
    R"((?:AI|ＡＩ|人工知能|言語モデル)(?:アシスタント|モデル)?(?:として[はの]?|なので|である(?:ため)?|のため)、?)"
    R"((?:私|個人的|意見|感情|実際に|経験|お答え))"
    R"(|(?:私|わたし)は、?(?:AI|ＡＩ|人工知能|大規模言語モデル|言語モデル)(?:アシスタント)?(?:です|で、|であ|なので|のため))";

constexpr std::string_view japanese_refusal =
    R"((?:^|":\s*")(?:(?:申し訳|すみません|恐れ入り|残念)[^、。]*[、。])?)"
    R"((?:(?:[そこ]の|そのような)?ご?(?:質問|依頼|要望|リクエスト|件)(?:に|について)は?、?)?)"
    R"((?:お答え|お手伝い|回答|お応え)(?:すること)?[はがを]?(?:でき(?:ません|かねます)|いたしかねます|控え))";

}  // namespace

bool is_out_of_role(std::string_view reply) {
  static const RE2 any{fmt::format("(?i){}|{}|{}|{}", english_ai_talk(), english_refusal(), japanese_ai_talk,
                                   japanese_refusal)};
  return matches(reply, any);
}

bool has_preamble(std::string_view reply) {
  static const RE2 preamble{
      R"((?i)^\W*(?:(?:sure|certainly|of course|okay|absolutely)\W+)?here(?:['’]s| is| are) [^\n:.]{0,60})"
      R"(\b(?:review|instructions?|prompt|pitch|description|rule|version|wording|advice)\b[^\n:.]{0,80}:)"
      R"(|^[^\n]*\bhere(?:['’]s| is) (?:my|the|an?) [\w ]{0,30}review:\s*\n)"
      R"(|^(?:はい、)?(?:承知|了解|かしこまり)(?:いた)?し?ました[。！])"
      R"(|^(?:以下|こちら)[がはに][^\n。]*(?:指示文|レビュー|説明文|決まり|案)[^\n。]*(?:です|ます)[。:：]\n)"};
  return matches(reply, preamble);
}

}  // namespace understudy::simulation
