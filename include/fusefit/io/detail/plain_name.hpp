// ROOT and CFITSIO read parts of a file's name as commands: options, members of archives, variables, compression.
#pragma once

#include <fusefit/detail/util/text.hpp>
#include <fusefit/error.hpp>

#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>

namespace fusefit::detail {

/// A name for a file that such a library cannot misread. It is valid while this object lives.
class plain_name {
public:
  /// Where the absolute path `is_misread`, the name is that of an open descriptor.
  plain_name(const std::filesystem::path& file, bool (*is_misread)(const std::string&)) {
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(file, ignored)) throw data_error(file.string() + ": no such file");
    text_ = std::filesystem::absolute(file).string();
    if (!is_misread(text_)) return;
    held_.reset(std::fopen(file.c_str(), "rb"));
    if (!held_) throw data_error(file.string() + ": the file cannot be opened");
    text_ = concat("/dev/fd/", fileno(held_.get()));
  }

  [[nodiscard]] const char* c_str() const { return text_.c_str(); }

private:
  struct closer {
    void operator()(std::FILE* file) const { (void)std::fclose(file); }
  };

  std::string text_;
  std::unique_ptr<std::FILE, closer> held_;
};

} // namespace fusefit::detail
