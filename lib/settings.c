#include "lib/settings.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "lib/address.h"
#include "lib/layout.h"
#include "lib/money.h"
#include "lib/reach.h"
#include "lib/redis_address.h"
#include "lib/text.h"

/* A socket's whole path must fit in 107 bytes. */
#define MOST_SOCKET_DIR 96

const struct setting settings[SETTING_COUNT] = {
    [SET_NEURAL_TOKEN] = {"NEURAL_TOKEN", SETTING_TOKEN, NULL,
                          "The access token. If unset, the first start makes one, in the data "
                          "folder's file \"token\".",
                          .section = "Access", .sensitive = true},
    [SET_NEURAL_ENGINE_ACCESS_TOKEN] = {"NEURAL_ENGINE_ACCESS_TOKEN", SETTING_TOKEN, NULL,
                                        "Another name for NEURAL_TOKEN. It wins if both are set.",
                                        .sensitive = true},
    [SET_PORT] = {"PORT", SETTING_INT, "8000", "The port to listen on.", .min = 1, .max = 65535},
    [SET_BIND_ADDRESS] = {"BIND_ADDRESS", SETTING_IP, "127.0.0.1",
                          "The address to listen on. 0.0.0.0 opens the engine to your network."},
    [SET_ALLOWED_ORIGINS] = {"ALLOWED_ORIGINS", SETTING_TEXT, NULL,
                             "Web origins that may call the API, with commas between, besides the "
                             "engine's own and loopback ports 5173 and 8000. The dashboard may "
                             "call engines at these too."},
    [SET_ENGINE_RATE_LIMIT] = {"ENGINE_RATE_LIMIT", SETTING_INT, "2000",
                               "Requests a minute from each client on another machine.", .min = 1,
                               .max = 100000000},
    [SET_MAX_SOCKETS] = {"MAX_SOCKETS", SETTING_INT, "1024",
                         "WebSockets, event streams and gateway calls open at once. Each costs a "
                         "kilobyte, used or not.",
                         .min = 1, .max = 100000},
    [SET_VAULT_LOCK_SECS] =
        {"VAULT_LOCK_SECS", SETTING_INT, "1800",
         "With a master password: how long the vault stays unlocked after the last edit of a key.",
         .min = 1, .max = 86400},

    [SET_TLS_CERT] = {"TLS_CERT", SETTING_TEXT, NULL,
                      "A certificate with its chain, as a PEM file. With one, BIND_ADDRESS serves "
                      "only HTTPS, and PORT is for this machine alone.",
                      .section = "Deployment"},
    [SET_TLS_KEY] = {"TLS_KEY", SETTING_TEXT, NULL,
                     "The file with that certificate's private key."},
    [SET_TLS_PORT] = {"TLS_PORT", SETTING_INT, "8443", "The port for HTTPS.", .min = 1,
                      .max = 65535},
    [SET_TRUSTED_PROXIES] = {"TRUSTED_PROXIES", SETTING_TEXT, NULL,
                             "Addresses or ranges of the reverse proxies whose X-Forwarded-For and "
                             "X-Forwarded-Host are believed, with commas between."},
    [SET_SOCKET_DIR] = {"TADPOLE_SOCKET_DIR", SETTING_TEXT, NULL,
                        "A folder for the sockets that nginx connects to, if nginx cannot enter "
                        "the data folder. Their group may use them."},
    [SET_DEPLOY_SCRIPT] = {"DEPLOY_SCRIPT", SETTING_TEXT, NULL,
                           "The absolute path of the program that POST /v1/engine/deploy runs."},
    [SET_DEPLOY_SECS] = {"DEPLOY_SECS", SETTING_INT, "600", "How long it may run.", .min = 1,
                         .max = 3000},

    [SET_DATA] = {"TADPOLE_DATA", SETTING_TEXT, NULL,
                  "The data folder, as --data. Otherwise \"data\" under WORKSPACE_ROOT.",
                  .section = "Folders"},
    [SET_DATABASE_URL] = {"DATABASE_URL", SETTING_TEXT, NULL,
                          "sqlite:PATH, to keep the database somewhere other than the data "
                          "folder's tadpole.db. --data overrides it."},
    [SET_WORKSPACE_ROOT] = {"WORKSPACE_ROOT", SETTING_TEXT, ".",
                            "The folder that holds the default data folder."},
    [SET_STATIC_DIR] = {"STATIC_DIR", SETTING_TEXT, NULL,
                        "A folder of pages to serve instead of the built-in ones."},
    [SET_SOURCE_ROOTS] = {"TADPOLE_SOURCE_ROOTS", SETTING_TEXT, NULL,
                          "Folders whose documents may be kept in memory, besides the workspaces: "
                          "absolute paths, with commas between."},
    [SET_SME_SYNC_INTERVAL] = {"SME_SYNC_INTERVAL_MINS", SETTING_INT, "30",
                               "Minutes between the syncs of each source.", .min = 1,
                               .max = 1000000},
    [SET_RETENTION_DAYS] =
        {"RETENTION_DAYS", SETTING_INT, "0",
         "Days after its end at which a mission is erased. 0 keeps missions for ever.", .min = 0,
         .max = 36500},
    [SET_UPGRADE_BACKUPS] = {"TADPOLE_UPGRADE_BACKUPS", SETTING_INT, "3",
                             "How many of the backups made before upgrades to keep. 0 makes none.",
                             .min = 0, .max = 1000},

    [SET_OLLAMA_HOST] = {"OLLAMA_HOST", SETTING_HOST, "127.0.0.1:11434", "Where Ollama listens.",
                         .section = "Models"},
    [SET_OLLAMA_CONTEXT] = {"OLLAMA_CONTEXT_LENGTH", SETTING_INT, "16384",
                            "The context asked of Ollama, in tokens, if the model has that much.",
                            .min = 512, .max = 10000000},
    [SET_HF_ENDPOINT] = {"HF_ENDPOINT", SETTING_TEXT, "https://huggingface.co",
                         "The Hugging Face hub, or a mirror of it, that the model store searches."},
    [SET_TEMPLATE_REGISTRY] =
        {"TADPOLE_TEMPLATE_REGISTRY", SETTING_TEXT,
         "https://github.com/DDS-Solutions/Tadpole-OS-Industry-Templates",
         "The git repository or folder whose templates the store lists, when asked to."},
    [SET_DEFAULT_PROVIDER] = {"DEFAULT_PROVIDER", SETTING_TEXT, NULL,
                              "The provider for agents that name none. Otherwise the first with a "
                              "key, else a local one."},
    [SET_DEFAULT_MODEL] = {"DEFAULT_MODEL", SETTING_TEXT, NULL,
                           "The model for agents that name none."},
    [SET_MODEL_TIMEOUT] = {"MODEL_TIMEOUT_SECS", SETTING_INT, "600",
                           "How long a model may stay silent before the call is tried again.",
                           .min = 1, .max = 86400},
    [SET_MAX_OUTPUT_TOKENS] = {"MAX_OUTPUT_TOKENS", SETTING_INT, "4096",
                               "The longest reply, for agents with no max_tokens of their own.",
                               .min = 1, .max = 1000000},
    [SET_EMBEDDING_PROVIDER] = {"EMBEDDING_PROVIDER", SETTING_TEXT, "ollama",
                                "The provider of EMBEDDING_MODEL."},
    [SET_EMBEDDING_MODEL] = {"EMBEDDING_MODEL", SETTING_TEXT, NULL,
                             "The model that lets memory be searched by meaning, such as "
                             "nomic-embed-text. Otherwise only keywords are used."},
    [SET_EMBEDDING_BUDGET] =
        {"EMBEDDING_BUDGET_USD", SETTING_USD, "1",
         "A month's cap on the embedding that no mission, agent or cluster pays for."},

    [SET_MAX_AGENTS] = {"MAX_AGENTS", SETTING_INT, "50",
                        "The most registered agents, and the most ephemeral agents at work in one "
                        "mission.",
                        .section = "Limits", .min = 1, .max = 100000},
    [SET_MAX_CLUSTERS] = {"MAX_CLUSTERS", SETTING_INT, "25", "The most clusters.", .min = 1,
                          .max = 100000},
    [SET_MAX_SWARM_DEPTH] = {"MAX_SWARM_DEPTH", SETTING_INT, "5",
                             "The most delegations in one chain.", .min = 0, .max = 100},
    [SET_MAX_MISSION_RUNS] = {"MAX_MISSION_RUNS", SETTING_INT, "100",
                              "The most runs in one mission.", .min = 1, .max = 100000},
    [SET_MAX_TASK_LENGTH] = {"MAX_TASK_LENGTH", SETTING_INT, "32768", "The longest task, in bytes.",
                             .min = 1, .max = 1000000},
    [SET_MAX_TURNS] = {"MAX_TURNS", SETTING_INT, "30",
                       "The most model replies in one run, for agents with no max_turns of their "
                       "own.",
                       .min = 1, .max = 100000},
    [SET_MAX_RUN_SECS] = {"MAX_RUN_SECS", SETTING_INT, "3600",
                          "The longest one run may work. Time spent parked does not count.",
                          .min = 1, .max = 10000000},
    [SET_DEFAULT_AGENT_BUDGET] = {"DEFAULT_AGENT_BUDGET_USD", SETTING_USD, "1",
                                  "The budget of a new agent that is given none."},
    [SET_MISSION_TOKENS] = {"DEFAULT_MISSION_TOKENS", SETTING_INT, "0",
                            "The token cap of a mission that is given none. 0 for no cap.",
                            .min = 0, .max = 1000000000000},
    [SET_MISSION_SECS] = {"DEFAULT_MISSION_SECS", SETTING_INT, "0",
                          "The time cap of a mission that is given none. 0 for no cap.", .min = 0,
                          .max = 100000000},

    [SET_WORKERS] = {"TADPOLE_WORKERS", SETTING_INT, "1", "Worker processes, as --workers.",
                     .section = "Engine", .min = 0, .max = 64},
    [SET_WORKER_SLOTS] = {"TADPOLE_WORKER_SLOTS", SETTING_INT, "256",
                          "Runs that one worker carries at once.", .min = 1, .max = 100000},
    [SET_LEASE_SECS] = {"TADPOLE_LEASE_SECS", SETTING_INT, "6",
                        "How long a worker may be silent before its runs move.", .min = 1,
                        .max = 600},
    [SET_DRAIN_SECS] = {"TADPOLE_DRAIN_SECS", SETTING_INT, "30",
                        "How long a stopping worker waits for calls in flight.", .min = 0,
                        .max = 3600},
    [SET_HEARTBEAT_INTERVAL] = {"HEARTBEAT_INTERVAL_SECS", SETTING_INT, "3",
                                "Seconds between engine:health events.", .min = 1, .max = 3600},

    [SET_REDIS_URL] = {"REDIS_URL", SETTING_TEXT, NULL,
                       "A Redis that workers on other hosts can reach, in place of the engine's "
                       "own: redis://user:password@host:6379, or unix:///path.",
                       .sensitive = true},

    [SET_LOG_FORMAT] = {"LOG_FORMAT", SETTING_TEXT, "text",
                        "How log lines are written: text or json.", .section = "Monitoring"},
    [SET_OTLP_ENDPOINT] = {"OTEL_EXPORTER_OTLP_ENDPOINT", SETTING_TEXT, NULL,
                           "An OpenTelemetry collector to send spans to, such as "
                           "http://127.0.0.1:4318. If unset, none are sent."},
    [SET_OTLP_PROTOCOL] = {"OTEL_EXPORTER_OTLP_PROTOCOL", SETTING_TEXT, "http/protobuf",
                           "How they are sent: http/protobuf or http/json."},
    [SET_OTLP_HEADERS] = {"OTEL_EXPORTER_OTLP_HEADERS", SETTING_TEXT, NULL,
                          "Headers for the collector: name=value, with commas between.",
                          .sensitive = true, .vaulted = true},
    [SET_OTLP_SERVICE] = {"OTEL_SERVICE_NAME", SETTING_TEXT, "tadpole",
                          "What the spans call this engine."},
    [SET_OTLP_CONTENT] = {"OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", SETTING_BOOL,
                          "false", "Put tasks, replies, tools' results and errors in the spans."},

    [SET_AUTO_APPROVE_SAFE_SKILLS] =
        {"AUTO_APPROVE_SAFE_SKILLS", SETTING_BOOL, "true",
         "Let safe tools, such as delegation and workspace writes, run without asking a person.",
         .section = "Oversight"},
    [SET_APPROVAL_EXPIRY_SECS] =
        {"APPROVAL_EXPIRY_SECS", SETTING_INT, "604800",
         "How long a question waits for a person before it counts as refused. 0 for ever.",
         .min = 0, .max = 100000000},
    [SET_PRIVACY_MODE] = {"PRIVACY_MODE", SETTING_BOOL, "false",
                          "Send nothing to a cloud provider or a public address."},
    [SET_AUDIT_PRIVATE_KEY] =
        {"AUDIT_PRIVATE_KEY", SETTING_KEY, NULL,
         "The Ed25519 key, 64 hex digits, that signs the audit log. If unset, the first start "
         "makes one, in the data folder's file \"audit.key\".",
         .sensitive = true},

    [SET_SANDBOX_SECS] = {"SANDBOX_SECS", SETTING_INT, "60", "How long sandboxed code may run.",
                          .section = "Tools", .min = 1, .max = 86400},
    [SET_SANDBOX_MEMORY_MB] = {"SANDBOX_MEMORY_MB", SETTING_INT, "1024",
                               "The memory that it may use.", .min = 16, .max = 1048576},
    [SET_SANDBOX_PROCESSES] = {"SANDBOX_PROCESSES", SETTING_INT, "64",
                               "The processes and threads that it may have at once.", .min = 8,
                               .max = 100000},
    [SET_SANDBOX_FILE_MB] = {"SANDBOX_FILE_MB", SETTING_INT, "100",
                             "The largest file that it may write.", .min = 1, .max = 1048576},
    [SET_SANDBOX_AT_ONCE] = {"SANDBOX_AT_ONCE", SETTING_INT, "8",
                             "Calls of code that one worker runs at once. The rest wait.", .min = 1,
                             .max = 100000},
    [SET_HOOK_SECS] = {"HOOK_SECS", SETTING_INT, "10", "How long a hook may run.", .min = 1,
                       .max = 3600},
    [SET_MCP_SECS] = {"MCP_SECS", SETTING_INT, "60", "How long an MCP server may take over a call.",
                      .min = 1, .max = 86400},
    [SET_FETCH_ALLOW] = {"FETCH_ALLOW", SETTING_TEXT, NULL,
                         "Private addresses or ranges that fetch_url may reach, with commas "
                         "between, such as 192.168.1.0/24."},
    [SET_SEARXNG_URL] = {"SEARXNG_URL", SETTING_TEXT, NULL, "A SearXNG server for web_search."},
    [SET_BRAVE_API_KEY] = {"BRAVE_API_KEY", SETTING_TOKEN, NULL,
                           "A Brave Search key, used if there is no SearXNG.", .sensitive = true,
                           .vaulted = true},
    [SET_BRAVE_URL] = {"BRAVE_URL", SETTING_TEXT, "https://api.search.brave.com",
                       "Where Brave Search is."},
    [SET_WIKIPEDIA_URL] = {"WIKIPEDIA_URL", SETTING_TEXT, "https://en.wikipedia.org",
                           "The Wikipedia that is searched when there is neither."},

    [SET_DISCORD_WEBHOOK] = {"DISCORD_WEBHOOK", SETTING_TEXT, NULL, "Where Discord messages go.",
                             .section = "Messages", .sensitive = true, .vaulted = true},
    [SET_SMTP_URL] =
        {"SMTP_URL", SETTING_TEXT, NULL,
         "The mail server, such as smtp://mail.example.com:587 or smtps://mail.example.com."},
    [SET_SMTP_USER] = {"SMTP_USER", SETTING_TEXT, NULL, "The name to log in to it with."},
    [SET_SMTP_PASSWORD] = {"SMTP_PASSWORD", SETTING_TEXT, NULL, "That name's password.",
                           .sensitive = true, .vaulted = true},
    [SET_SMTP_FROM] = {"SMTP_FROM", SETTING_TEXT, NULL, "The address that mail is sent from."},
    [SET_PUBLIC_URL] = {"PUBLIC_URL", SETTING_TEXT, NULL,
                        "The dashboard's address as people reach it, for links in messages."},

    [SET_NULL_PROVIDERS] = {"TADPOLE_NULL_PROVIDERS", SETTING_BOOL, "false",
                            "Call no model: the engine is degraded and every mission fails. For "
                            "trying out clients.",
                            .section = "Other"},
    [SET_CLUSTER_ID] =
        {"CLUSTER_ID", SETTING_TEXT, NULL,
         "This node's name in the mesh, unless it is given one there. Otherwise the host's."},
};

bool setting_is_set(enum setting_id id)
{
    return text_or(getenv(settings[id].name), NULL) != NULL;
}

const char *setting_text(enum setting_id id)
{
    return text_or(getenv(settings[id].name), settings[id].fallback);
}

static bool parse_switch(const char *text, int64_t *out)
{
    static const char *const words[] = {"false", "true", "0", "1", "no", "yes", "off", "on"};

    for (size_t i = 0; i < COUNT(words); i++) {
        if (strcasecmp(text, words[i]) == 0) {
            *out = (int64_t)(i % 2);
            return true;
        }
    }
    return false;
}

static bool parse_usd(const char *text, int64_t *out)
{
    char *end = NULL;
    double usd = strtod(text, &end);

    if (*end || !(usd >= 0 && usd <= MOST_USD))
        return false;
    *out = money_from_usd(usd);
    return true;
}

static bool is_token(const char *text)
{
    for (; *text; text++)
        if (!isgraph((unsigned char)*text))
            return false;
    return true;
}

/* NULL if the value is good, else what it should have been. */
static const char *parse(const struct setting *setting, const char *text, int64_t *out)
{
    struct in6_addr ip;

    switch (setting->type) {
    case SETTING_INT:
        if (text_to_int(text, out) && *out >= setting->min && *out <= setting->max)
            return NULL;
        return strf("a whole number from %" PRId64 " to %" PRId64, setting->min, setting->max);
    case SETTING_USD:
        return parse_usd(text, out) ? NULL : "an amount in dollars, such as 2.50";
    case SETTING_BOOL:
        return parse_switch(text, out) ? NULL : "true or false";
    case SETTING_TOKEN:
        return is_token(text) ? NULL : "ASCII with no spaces (try: openssl rand -hex 32)";
    case SETTING_IP:
        if (text_is(text, "localhost") || inet_pton(AF_INET, text, &ip) == 1 ||
            inet_pton(AF_INET6, text, &ip) == 1)
            return NULL;
        return "an IP address, such as 127.0.0.1";
    case SETTING_HOST:
        return address_host(address_of_ollama(text)) ? NULL : "host:port or an http address";
    case SETTING_KEY:
        if (strlen(text) == 64 && strspn(text, "0123456789abcdefABCDEF") == 64)
            return NULL;
        return "64 hex digits (try: openssl rand -hex 32)";
    default:
        return NULL;
    }
}

static bool check_web(struct error *err)
{
    static const enum setting_id services[] = {SET_SEARXNG_URL, SET_BRAVE_URL, SET_WIKIPEDIA_URL,
                                               SET_OTLP_ENDPOINT};

    for (size_t i = 0; i < COUNT(services); i++)
        if (setting_is_set(services[i]) && !address_host(setting_text(services[i])))
            return fail(err, ERR_INVALID,
                        "%s is not usable. Set it to an http or https address with no password.",
                        settings[services[i]].name);
    return reach_list_is_valid(setting_text(SET_FETCH_ALLOW)) ||
           fail(err, ERR_INVALID,
                "FETCH_ALLOW is \"%s\". Set it to IP addresses or ranges, not names, such as "
                "127.0.0.1,192.168.1.0/24.",
                text_clip(setting_text(SET_FETCH_ALLOW), 200));
}

static bool check_deployment(struct error *err)
{
    static const enum setting_id paths[] = {SET_SOCKET_DIR, SET_DEPLOY_SCRIPT};

    for (size_t i = 0; i < COUNT(paths); i++)
        if (setting_is_set(paths[i]) && !text_starts(setting_text(paths[i]), "/"))
            return fail(err, ERR_INVALID, "%s is \"%s\". Set it to an absolute path.",
                        settings[paths[i]].name, text_clip(setting_text(paths[i]), 200));
    if (strlen(text_or(setting_text(SET_SOCKET_DIR), "")) > MOST_SOCKET_DIR)
        return fail(err, ERR_INVALID,
                    "TADPOLE_SOCKET_DIR is too long for a socket. Set it to at most %d bytes.",
                    MOST_SOCKET_DIR);
    if (setting_is_set(SET_TLS_CERT) != setting_is_set(SET_TLS_KEY))
        return fail(err, ERR_INVALID, "Only one of TLS_CERT and TLS_KEY is set. Set both.");
    if (setting_is_set(SET_TLS_CERT) && setting_int(SET_TLS_PORT) == setting_int(SET_PORT))
        return fail(err, ERR_INVALID, "PORT and TLS_PORT are the same. Set one to another port.");
    return reach_list_is_valid(setting_text(SET_TRUSTED_PROXIES)) ||
           fail(err, ERR_INVALID,
                "TRUSTED_PROXIES is \"%s\". Set it to IP addresses or ranges, not names, such as "
                "127.0.0.1,10.0.0.0/24.",
                text_clip(setting_text(SET_TRUSTED_PROXIES), 200));
}

static bool check_either(enum setting_id id, const char *other, struct error *err)
{
    const char *text = setting_text(id);

    return text_is(text, settings[id].fallback) || text_is(text, other) ||
           fail(err, ERR_INVALID, "%s is \"%s\". Set it to %s or %s.", settings[id].name,
                text_clip(text, 60), settings[id].fallback, other);
}

static bool check_operation(struct error *err)
{
    struct redis_address redis;

    return redis_address_parse(setting_text(SET_REDIS_URL), &redis, err) &&
           check_either(SET_LOG_FORMAT, "json", err) &&
           (!setting_is_set(SET_OTLP_ENDPOINT) ||
            check_either(SET_OTLP_PROTOCOL, "http/json", err));
}

bool settings_check(struct error *err)
{
    for (enum setting_id id = 0; id < SETTING_COUNT; id++) {
        const struct setting *setting = &settings[id];
        const char *text = setting_text(id);
        int64_t number = 0;
        const char *wanted = text ? parse(setting, text, &number) : NULL;

        if (wanted)
            return fail(err, ERR_INVALID, "%s is %s. Set it to %s.", setting->name,
                        setting->sensitive ? "not usable" : strf("\"%s\"", text_clip(text, 60)),
                        wanted);
    }
    if (setting_is_set(SET_DATABASE_URL) && !text_starts(setting_text(SET_DATABASE_URL), "sqlite:"))
        return fail(err, ERR_INVALID,
                    "DATABASE_URL is not an SQLite address. Set it like sqlite:data/tadpole.db.");
    return check_deployment(err) && check_web(err) && check_operation(err);
}

int64_t setting_int(enum setting_id id)
{
    int64_t number = 0;

    if (parse(&settings[id], setting_text(id), &number))
        fatal("%s was read before it was checked", settings[id].name);
    return number;
}

int64_t lease_ms(void)
{
    return setting_int(SET_LEASE_SECS) * 1000;
}

int64_t heartbeat_ms(void)
{
    return lease_ms() / 6;
}

const char *setting_token(void)
{
    return text_or(setting_text(SET_NEURAL_ENGINE_ACCESS_TOKEN), setting_text(SET_NEURAL_TOKEN));
}

const char *setting_database(void)
{
    const char *url = setting_text(SET_DATABASE_URL);
    if (!url)
        return LAYOUT_DATABASE;

    const char *path = url + strlen(text_starts(url, "sqlite://") ? "sqlite://" : "sqlite:");
    return text_copy(path, strcspn(path, "?"));
}
