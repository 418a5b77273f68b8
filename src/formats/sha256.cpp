#include "formats/sha256.h"

#include <openssl/evp.h>
#include <openssl/sha.h>

#include "base/text.h"

namespace stockade {

Digest::Digest() : state_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG, nullptr);  // see http/connection.cpp
  if (!state_ || EVP_DigestInit(state_.get(), EVP_sha256()) != 1) throw std::bad_alloc();
}

void Digest::add(std::string_view bytes) { EVP_DigestUpdate(state_.get(), bytes.data(), bytes.size()); }

std::string Digest::hex() && {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> sum{};
  EVP_DigestFinal(state_.get(), sum.data(), nullptr);
  std::string text;
  for (const unsigned char byte : sum) text += str("{:02x}", byte);
  return text;
}

std::string sha256(std::string_view bytes) {
  Digest digest;
  digest.add(bytes);
  return std::move(digest).hex();
}

}  // namespace stockade
