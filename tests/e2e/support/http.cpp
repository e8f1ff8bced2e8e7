#include "e2e/support/http.hpp"

#include <curl/curl.h>

namespace e2e {
namespace {

std::size_t appendTo(const char* data, std::size_t /*size*/, std::size_t count, void* text) {
  static_cast<std::string*>(text)->append(data, count);
  return count;
}

}  // namespace

Answer Http::call(const std::string& method, const std::string& path, const std::string& body) const {
  Answer answer;
  curl_slist* lines = nullptr;
  for (const std::string& header : headers) lines = curl_slist_append(lines, header.c_str());
  CURL* curl = curl_easy_init();
  curl_easy_setopt(curl, CURLOPT_URL, (url + path).c_str());
  curl_easy_setopt(curl, CURLOPT_NOPROXY, "*");
  curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, method.c_str());
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, lines);
  curl_easy_setopt(curl, CURLOPT_TIMEOUT, 20L);
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, appendTo);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &answer.body);
  if (method == "POST" || !body.empty()) curl_easy_setopt(curl, CURLOPT_POSTFIELDS, body.c_str());
  if (!trustedCertificate.empty()) curl_easy_setopt(curl, CURLOPT_CAINFO, trustedCertificate.c_str());

  if (const CURLcode error = curl_easy_perform(curl)) answer.body = curl_easy_strerror(error);
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &answer.status);
  for (curl_header* header = nullptr;
       (header = curl_easy_nextheader(curl, CURLH_HEADER, -1, header)) != nullptr;) {
    std::string name = header->name;
    for (char& letter : name) letter = static_cast<char>(std::tolower(letter));
    answer.headers[name] = header->value;
  }
  curl_easy_cleanup(curl);
  curl_slist_free_all(lines);
  return answer;
}

Http Http::with(const std::string& header) const {
  Http copy = *this;
  copy.headers.push_back(header);
  return copy;
}

}  // namespace e2e
