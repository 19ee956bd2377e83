#include "studies/refusals.hpp"

#include <re2/re2.h>

#include <string>

namespace understudy::studies {
namespace {

/// "An AI" must end its phrase, so that an AI researcher may still speak.
constexpr std::string_view english_ai_talk =
    R"(\b(?:as|being|I am|I['’]m)(?: just| only| merely)? an? )"
    R"((?:(?:large |AI |text-based )*language model|(?:AI|virtual|digital|helpful AI) (?:assistant|model))"
    R"(|AI|artificial intelligence|LLM|chatbot))"
    R"((?:\s*(?:[,.;:(!—]|$)| (?:I|and|so|that|with|without|developed|created|trained|made|designed)\b))"
    R"(|\bI (?:do not|don['’]t) have (?:any )?(?:personal (?:opinions|experiences|preferences|feelings))"
    R"(|a physical (?:body|form)))";

/// A refusal opens the reply, and what it declines is the request.
constexpr std::string_view english_refusal =
    R"(^\W*(?:(?:(?:I['’]m |I am )?(?:really |very |so )?(?:sorry|afraid)|I apologi[sz]e|unfortunately))"
    R"(\W+(?:but )?)?)"
    R"((?:I(?: cannot| can['’]t| can not| won['’]t| will not|(?: am|['’]m) (?:unable|not able) to))"
    R"((?: be able to)? )"
    R"((?:(?:help|assist)(?: you)?(?: with| in| here|\s*[.!]|\s*$)|comply|fulfil|answer|respond|participate)"
    R"(|take part|role-?play|pretend|impersonate|do (?:that|this)\W*$|continue with|say\W*$)"
    R"(|(?:provide|give|offer|share|write|create|generate) (?:\w+ ){0,3})"
    R"((?:opinions?|answers?|responses?|reviews?|ratings?|content|information|assistance|that\W*$)))"
    R"(|I(?:['’]d| would)? (?:rather not|prefer not to) (?:answer|say|respond|comment)\b)"
    R"(|I (?:must |have to |respectfully )*decline(?: to (?:answer|respond|comment)\b|\W*$)))";

constexpr std::string_view japanese =
    R"((?:AI|ＡＩ|人工知能|言語モデル)(?:アシスタント|モデル)?(?:として(?:は|、|私|の私)|なので|である(?:ため|私)|のため、))"
    R"(|(?:私|わたし)は、?(?:AI|ＡＩ|人工知能|大規模言語モデル|言語モデル)(?:アシスタント)?(?:です|で、|であり))"
    R"(|(?:お答え|お手伝い|回答|お応え)(?:すること)?(?:は|が|を)?(?:でき(?:ません|かねます)|いたしかねます|控え))";

}  // namespace

bool is_out_of_role(std::string_view reply) {
  static const RE2 any{"(?i)" + std::string{english_ai_talk} + '|' + std::string{english_refusal} + '|' +
                       std::string{japanese}};
  return RE2::PartialMatch({reply.data(), reply.size()}, any);
}

}  // namespace understudy::studies
