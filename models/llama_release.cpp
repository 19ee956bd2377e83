#include "models/llama_release.hpp"

namespace understudy::models {

// To pin another version, take each package's path, size and hash from `apt-get download --print-uris`, and
// name a snapshot of that day. `ld.so --list` shows whether the server links a library that is not here.
std::optional<llama_release> pinned_llama_release() {
  llama_release release{.version = "0.7.0",
                        .snapshot = "https://snapshot.debian.org/archive/debian/20261031T000000Z"};
#ifdef __x86_64__
  release.triplet = "x86_64-linux-gnu";
  release.loader = "ld-linux-x86-64.so.2";
  release.packages = {
      {"g/ggml/libggml0_0.27.0-1_amd64.deb", 1'671'168,
       "f621153d6615a8dd1ac4b14e110cbafca34cc66f551367c5f6326f71fb141b0d"},
      {"g/glibc/libc6_2.43-7_amd64.deb", 1'866'392,
       "5c71715c51103beb4fbba9fe9f8dff604af6610dfa71c70bff342f54a7860803"},
      {"libz/libzstd/libzstd1_1.5.7+dfsg-4_amd64.deb", 304'040,
       "93e7930e4c25b918f1dd980cc1c6d4487654a248f5fa71eacb976ed7bbe954bd"},
      {"l/llama.cpp/libllama0_0.7.0+dfsg-2_amd64.deb", 3'259'120,
       "7d49cde5582ccdc8c454b379ba627eea8c95813b6a9c70628653101f629204d6"},
      {"l/llama.cpp/llama.cpp-tools_0.7.0+dfsg-2_amd64.deb", 1'642'656,
       "3007c170f116891974bd37d5ba802f094c7d020412f2100cc71582fc8530895c"},
      {"o/openssl/libssl3t64_3.6.5-1_amd64.deb", 2'620'984,
       "0a0ec84fe860c5c93c74d53cbb071aea0793327a3761b483080e9d7b73c21b37"},
      {"g/gcc-16/libgcc-s1_16.2.0-4_amd64.deb", 74'120,
       "d251ea642c3795e8723ac2b9eeebe511467ca04590ba70f3d555a7616787d7e3"},
      {"g/gcc-16/libgomp1_16.2.0-4_amd64.deb", 151'060,
       "11cb09fd79c2de0acbdc23b0eb350445c563b16a36d879b355dfd45a5d2d6d3e"},
      {"g/gcc-16/libstdc++6_16.2.0-4_amd64.deb", 822'380,
       "cef6654bba1daece0bc0dbe0e3f69fa5a26eb6ba139f3536e6f4806bd787f3e7"},
      {"z/zlib/zlib1g_1.3.dfsg+really1.3.2-4_amd64.deb", 92'424,
       "8506ce550a81ac14b047608e0df121037d9cbb10c3cc28446f68cf8c1d9d31ce"},
      // OpenBLAS halves the time to read a prompt with Q8_0 weights. On Arm, ggml has kernels of its own for
      // that.
      {"g/ggml/libggml0-backend-blas_0.27.0-1_amd64.deb", 23'232,
       "fb4a98eee54247e62147cd9c223901e0272c1621b96d17baa4aad326c2591d5c"},
      {"o/openblas/libopenblas0-openmp_0.3.34+ds-2_amd64.deb", 7'101'980,
       "b1dac38133be4cd560a9151c0f667b3a0fc8528b2f852219e9870874ef0474b6"},
      {"g/gcc-16/libgfortran5_16.2.0-4_amd64.deb", 877'068,
       "d75b52389301c790b42397d262811bd79e47f2b458266d7ba4ccbd394637195d"},
  };
#elif defined(__aarch64__)
  release.triplet = "aarch64-linux-gnu";
  release.loader = "ld-linux-aarch64.so.1";
  release.packages = {
      {"g/gcc-16/libgcc-s1_16.2.0-4_arm64.deb", 53'204,
       "385ea4394ef27e610dfa033ea422dd79b154d88255a9d945de86ece751578b9f"},
      {"g/gcc-16/libgomp1_16.2.0-4_arm64.deb", 131'596,
       "b985c1e5b615e9651c41bf57350c1cfe16f5f26b1831920d42c0d18ed615a197"},
      {"g/gcc-16/libstdc++6_16.2.0-4_arm64.deb", 700'032,
       "d7d0387468ffed2bc8aa32e16cd05bd9e4b9ea120863d69ee557d2d6dd663c39"},
      {"g/ggml/libggml0_0.27.0-1_arm64.deb", 961'484,
       "7669ddc799f16907161cd334b88fa2c2ed870cb9fba01ca0f1d385c35264436a"},
      {"g/glibc/libc6_2.43-7_arm64.deb", 1'458'588,
       "2315e75157bf67622bb435724de8be3c4c6f5bb33f3f26e8310842ea66093c74"},
      {"libz/libzstd/libzstd1_1.5.7+dfsg-4_arm64.deb", 257'980,
       "e99e6e244d6c80f1c8e96cb68bb04bffc6848b12e3dcc5a35f6a775e4332e936"},
      {"l/llama.cpp/libllama0_0.7.0+dfsg-2_arm64.deb", 2'680'724,
       "dc6690bd23cce06eac0ca767002e6f4655a55f84d0a45477ad0fa9c1b9eec663"},
      {"l/llama.cpp/llama.cpp-tools_0.7.0+dfsg-2_arm64.deb", 1'382'948,
       "4635367e4bea259dea3939dec12369b936c802c959d1d05462ee80d90014bfaa"},
      {"o/openssl/libssl3t64_3.6.5-1_arm64.deb", 2'793'584,
       "76770c099cfb06cd48cb0764ac3a7771c8b38e17d25780010d55772dce6b36f8"},
      {"z/zlib/zlib1g_1.3.dfsg+really1.3.2-4_arm64.deb", 88'096,
       "aaf9e8cfc7d86771144c660d544806c886a5ae406f97bd50b62588a0718229ab"},
  };
#endif
  return release.packages.empty() ? std::nullopt : std::optional{release};
}

}  // namespace understudy::models
