#pragma once

#include <memory>
#include <optional>
#include <string>

#include "commands/engine.h"

namespace skewproof::connect {

/// The options of `skewproof serve`, as the user typed them.
struct ServerOptions {
  commands::EngineOptions engine;  ///< Its `report` is a folder.
  std::string host = "localhost";
  int port = 15002;  ///< 0 for any that is free.
  std::optional<std::string> token_file;
  std::optional<std::string> certificate_file;
  std::optional<std::string> key_file;
  std::optional<std::string> session_timeout;
  std::optional<std::string> reattach_timeout;
};

/// A Spark Connect server, which listens for as long as it lives.
class Server {
 public:
  /// Throws Error for a bad option, and before it listens beyond loopback without a token.
  explicit Server(const ServerOptions& options);
  /// Interrupts the running queries, and waits until they have removed what they staged.
  ~Server();

  /// As a client needs it, but for the token: "sc://localhost:15002".
  const std::string& address() const;

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace skewproof::connect
