/* settings.h - every setting, in one table that feeds parsing, .env.example and /v1/env-schema.
 *
 * Values come from the environment; `tadpole` puts its flags and .env there first. An empty value
 * counts as unset. */
#ifndef TP_SETTINGS_H
#define TP_SETTINGS_H

#include "lib/error.h"

enum setting_id {
    SET_NEURAL_TOKEN,
    SET_NEURAL_ENGINE_ACCESS_TOKEN,
    SET_PORT,
    SET_BIND_ADDRESS,
    SET_ALLOWED_ORIGINS,
    SET_ENGINE_RATE_LIMIT,
    SET_MAX_SOCKETS,
    SET_VAULT_LOCK_SECS,
    SET_TLS_CERT,
    SET_TLS_KEY,
    SET_TLS_PORT,
    SET_TRUSTED_PROXIES,
    SET_SOCKET_DIR,
    SET_DEPLOY_SCRIPT,
    SET_DEPLOY_SECS,
    SET_DATA,
    SET_DATABASE_URL,
    SET_WORKSPACE_ROOT,
    SET_STATIC_DIR,
    SET_SOURCE_ROOTS,
    SET_SME_SYNC_INTERVAL,
    SET_RETENTION_DAYS,
    SET_UPGRADE_BACKUPS,
    SET_OLLAMA_HOST,
    SET_OLLAMA_CONTEXT,
    SET_HF_ENDPOINT,
    SET_TEMPLATE_REGISTRY,
    SET_DEFAULT_PROVIDER,
    SET_DEFAULT_MODEL,
    SET_MODEL_TIMEOUT,
    SET_MAX_OUTPUT_TOKENS,
    SET_EMBEDDING_PROVIDER,
    SET_EMBEDDING_MODEL,
    SET_EMBEDDING_BUDGET,
    SET_MAX_AGENTS,
    SET_MAX_CLUSTERS,
    SET_MAX_SWARM_DEPTH,
    SET_MAX_MISSION_RUNS,
    SET_MAX_TASK_LENGTH,
    SET_MAX_TURNS,
    SET_MAX_RUN_SECS,
    SET_DEFAULT_AGENT_BUDGET,
    SET_MISSION_TOKENS,
    SET_MISSION_SECS,
    SET_WORKERS,
    SET_WORKER_SLOTS,
    SET_LEASE_SECS,
    SET_DRAIN_SECS,
    SET_HEARTBEAT_INTERVAL,
    SET_REDIS_URL,
    SET_LOG_FORMAT,
    SET_OTLP_ENDPOINT,
    SET_OTLP_PROTOCOL,
    SET_OTLP_HEADERS,
    SET_OTLP_SERVICE,
    SET_OTLP_CONTENT,
    SET_AUTO_APPROVE_SAFE_SKILLS,
    SET_APPROVAL_EXPIRY_SECS,
    SET_PRIVACY_MODE,
    SET_AUDIT_PRIVATE_KEY,
    SET_SANDBOX_SECS,
    SET_SANDBOX_MEMORY_MB,
    SET_SANDBOX_PROCESSES,
    SET_SANDBOX_FILE_MB,
    SET_SANDBOX_AT_ONCE,
    SET_HOOK_SECS,
    SET_MCP_SECS,
    SET_FETCH_ALLOW,
    SET_SEARXNG_URL,
    SET_BRAVE_API_KEY,
    SET_BRAVE_URL,
    SET_WIKIPEDIA_URL,
    SET_DISCORD_WEBHOOK,
    SET_SMTP_URL,
    SET_SMTP_USER,
    SET_SMTP_PASSWORD,
    SET_SMTP_FROM,
    SET_PUBLIC_URL,
    SET_NULL_PROVIDERS,
    SET_CLUSTER_ID,
    SETTING_COUNT
};

enum setting_type {
    SETTING_TEXT,
    SETTING_TOKEN,
    SETTING_INT,
    SETTING_USD,
    SETTING_BOOL,
    SETTING_IP,
    SETTING_HOST,
    SETTING_KEY, /* 32 bytes, as hex */
};

struct setting {
    const char *name;
    enum setting_type type;
    const char *fallback;
    const char *doc;
    const char *section; /* on the first row of each */
    int64_t min, max;
    bool sensitive;
    bool vaulted; /* sealed at start as the secret of its name (the store's secrets.h) */
};

extern const struct setting settings[SETTING_COUNT];

/* "tadpole up" lists here, with commas, the settings that were set, since it withholds some. */
#define SETTINGS_GIVEN "TADPOLE_SETTINGS_GIVEN"

/* Checks every value. On failure err names the setting and what it must be. */
MUST_USE bool settings_check(struct error *err);

/* The value, else the default, else NULL. Borrowed from the environment. */
const char *setting_text(enum setting_id id);
bool setting_is_set(enum setting_id id);

/* A checked number; 0 or 1 for a switch; micro-dollars for an amount. */
int64_t setting_int(enum setting_id id);

/* How long a lease outlasts its last renewal, and how often workers renew. */
int64_t lease_ms(void);
int64_t heartbeat_ms(void);

/* The access token under either of its names, or NULL. */
const char *setting_token(void);

/* The database file, relative to the data folder unless DATABASE_URL says otherwise. */
const char *setting_database(void);

#endif
