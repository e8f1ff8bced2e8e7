// Just enough of SQLite. A failure throws.
#pragma once

#include <sqlite3.h>

#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace outpost {

class Database {
 public:
  using Rows = std::vector<std::vector<std::string>>;

  explicit Database(const std::string& file) {
    sqlite3* opened = nullptr;
    const int status = sqlite3_open(file.c_str(), &opened);
    connection_.reset(opened);
    check(status);
    sqlite3_busy_timeout(opened, 10'000);  // another server's transaction
  }

  void script(const char* sql) { check(sqlite3_exec(connection_.get(), sql, nullptr, nullptr, nullptr)); }

  /// Runs one statement, with texts or numbers for its parameters.
  template <class... Values>
  Rows run(const char* sql, const Values&... values) {
    sqlite3_stmt* statement = nullptr;
    check(sqlite3_prepare_v2(connection_.get(), sql, -1, &statement, nullptr));
    const std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)> owner{statement, sqlite3_finalize};
    [[maybe_unused]] int place = 0;
    (check(bind(statement, ++place, values)), ...);
    Rows rows;
    while (check(sqlite3_step(statement)) == SQLITE_ROW) {
      std::vector<std::string>& row = rows.emplace_back();
      for (int column = 0; column < sqlite3_column_count(statement); ++column) {
        const unsigned char* text = sqlite3_column_text(statement, column);
        row.emplace_back(text, text + sqlite3_column_bytes(statement, column));
      }
    }
    return rows;
  }

  /// All of `work` happens, or none of it, and no other connection writes meanwhile.
  template <class Work>
  void transact(Work work) {
    script("BEGIN IMMEDIATE");
    try {
      work();
      script("COMMIT");
    } catch (...) {
      sqlite3_exec(connection_.get(), "ROLLBACK", nullptr, nullptr, nullptr);  // unless the error has
      throw;
    }
  }

 private:
  static int bind(sqlite3_stmt* statement, int place, const std::string& text) {
    return sqlite3_bind_text64(statement, place, text.data(), text.size(), SQLITE_STATIC, SQLITE_UTF8);
  }
  static int bind(sqlite3_stmt* statement, int place, std::int64_t number) {
    return sqlite3_bind_int64(statement, place, number);
  }
  int check(int status) {
    if (status != SQLITE_OK && status != SQLITE_ROW && status != SQLITE_DONE)
      throw std::runtime_error{sqlite3_errmsg(connection_.get())};
    return status;
  }

  std::unique_ptr<sqlite3, decltype(&sqlite3_close)> connection_{nullptr, sqlite3_close};
};

}  // namespace outpost
