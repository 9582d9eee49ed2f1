#include "connect/server.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <arpa/inet.h>
#include <fmt/format.h>
#include <grpcpp/impl/service_type.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <algorithm>
#include <cstdlib>

#include "commands/duration.h"
#include "commands/text_file.h"
#include "connect/service.h"

namespace skewproof::connect {
namespace {

constexpr std::string_view kTokenSetting = "spark.connect.authenticate.token";
constexpr const char* kTokenVariable = "SPARK_CONNECT_AUTHENTICATE_TOKEN";

struct Host {
  std::string text;  // As it stands before a port.
  bool is_loopback;
};

// No name is looked up, so an address that is loopback here is bound as one.
Host ParseHost(std::string text) {
  if (text == "localhost") text = "127.0.0.1";
  if (in_addr v4{}; inet_pton(AF_INET, text.c_str(), &v4) == 1) {
    return {text, ntohl(v4.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET};
  }
  if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
  if (in6_addr v6{}; inet_pton(AF_INET6, text.c_str(), &v6) == 1) {
    return {"[" + text + "]", IN6_IS_ADDR_LOOPBACK(&v6)};
  }
  throw Error("INVALID_OPTION",
              fmt::format("--host takes localhost or an IP address, not '{}'.", text));
}

// Removes it from `settings`, which clients can read and logs show.
std::optional<std::string> TakeToken(const ServerOptions& options, Settings& settings) {
  std::optional<std::string> token = settings.Find(kTokenSetting);
  settings.Unset(kTokenSetting);
  if (options.token_file) token = commands::ReadTextFile(*options.token_file);
  if (const char* variable = std::getenv(kTokenVariable); !token && variable != nullptr) {
    token = variable;
  }
  if (!token) return token;
  absl::StripAsciiWhitespace(&*token);
  if (token->empty() || !std::ranges::all_of(*token, absl::ascii_isgraph)) {
    throw Error("INVALID_OPTION",
                "The token must be one word of ASCII, such as `openssl rand -hex 24` prints.");
  }
  return token;
}

// In Spark's settings a bare number is milliseconds, and -1 is never.
absl::Duration ReadSparkTimeout(std::string_view setting, const std::string& text) {
  int64_t millis = 0;
  if (!absl::SimpleAtoi(text, &millis)) return commands::ReadDuration(setting, text);
  return millis > 0 ? absl::Milliseconds(millis) : absl::InfiniteDuration();
}

Timeouts ReadTimeouts(const ServerOptions& options, const Settings& settings, const Host& host) {
  const auto read = [&](std::string_view option, const std::optional<std::string>& given,
                        std::string_view setting, const char* fallback) {
    constexpr absl::Duration kLongest = absl::Hours(24 * 365);
    const absl::Duration time =
        given ? commands::ReadDuration(option, *given)
              : ReadSparkTimeout(setting, settings.Find(setting).value_or(fallback));
    return absl::ToChronoNanoseconds(std::min(time, kLongest));
  };
  // Loopback has no outages: when a connection breaks there, its client has most likely ended.
  return {read("--session-timeout", options.session_timeout,
               "spark.connect.session.manager.defaultSessionTimeout", "60m"),
          read("--reattach-timeout", options.reattach_timeout,
               "spark.connect.execute.manager.detachedTimeout", host.is_loopback ? "5s" : "5m")};
}

std::shared_ptr<grpc::ServerCredentials> Credentials(const ServerOptions& options) {
  if (!options.certificate_file) return grpc::InsecureServerCredentials();
  grpc::SslServerCredentialsOptions tls;
  tls.pem_key_cert_pairs.push_back({commands::ReadTextFile(options.key_file.value()),
                                    commands::ReadTextFile(*options.certificate_file)});
  return grpc::SslServerCredentials(tls);
}

void Tune(grpc::ServerBuilder& builder) {
  constexpr int kLargestMessageBytes = 128 << 20;
  builder.SetMaxReceiveMessageSize(kLargestMessageBytes);
  // Or a second server could take the same port, and half of the calls.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  // Pings find a client whose machine has gone.
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, 10 * 60 * 1000);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PING_STRIKES, 0);
  // Keeps threads between calls.
  builder.SetSyncServerOption(grpc::ServerBuilder::MAX_POLLERS, 8);
}

}  // namespace

struct Server::Impl {
  explicit Impl(const commands::EngineOptions& options) : resources(options) {}

  Resources resources;
  std::optional<Sessions> sessions;
  std::unique_ptr<grpc::Service> service;
  std::unique_ptr<grpc::Server> server;
  std::string address;
};

Server::Server(const ServerOptions& options) : impl_(std::make_unique<Impl>(options.engine)) {
  Resources& resources = impl_->resources;
  const Host host = ParseHost(options.host);
  const std::optional<std::string> token = TakeToken(options, resources.settings);
  if (!host.is_loopback && !token) {
    throw Error("INVALID_OPTION",
                fmt::format("--host {} needs a token, since a client can read and write this "
                            "machine's files. Give --token-file FILE, or set {}.",
                            options.host, kTokenVariable));
  }
  // A bad --table or setting is to fail now, and not each client.
  const SharedSession trial(resources, {}, {});
  impl_->sessions.emplace(resources, ReadTimeouts(options, resources.settings, host));
  impl_->service = MakeService(resources, *impl_->sessions, token);

  grpc::ServerBuilder builder;
  Tune(builder);
  int port = 0;
  builder.AddListeningPort(fmt::format("{}:{}", host.text, options.port), Credentials(options),
                           &port);
  builder.RegisterService(impl_->service.get());
  impl_->server = builder.BuildAndStart();
  if (!impl_->server) {
    throw Error(
        "CANNOT_LISTEN",
        fmt::format("Cannot listen on {}:{}. Give another --port if that one is taken{}.",
                    host.text, options.port,
                    options.certificate_file ? ", and check the certificate and its key" : ""));
  }
  if (!host.is_loopback && !options.certificate_file) {
    Warn(
        "Without --tls-cert, the token and the rows cross the network unencrypted. PySpark on "
        "another machine sends a token only through TLS, so it needs a proxy that ends TLS.");
  }
  // To any other name, PySpark sends a token only through TLS, and retries for minutes without.
  const std::string name = host.text == "127.0.0.1" ? "localhost" : host.text;
  impl_->address =
      fmt::format("sc://{}:{}{}", name, port, options.certificate_file ? "/;use_ssl=true" : "");
}

Server::~Server() {
  impl_->sessions->CloseAll();
  impl_->server->Shutdown(std::chrono::system_clock::now() + std::chrono::milliseconds(500));
}

const std::string& Server::address() const { return impl_->address; }

}  // namespace skewproof::connect
