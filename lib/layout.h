/* layout.h - the data folder. Every server runs with it as its working directory, which also keeps
 * socket paths short however deep the folder is. */
#ifndef TP_LAYOUT_H
#define TP_LAYOUT_H

#define LAYOUT_DATABASE "tadpole.db"
#define LAYOUT_TOKEN "token"
#define LAYOUT_ENGINE_KEY "engine.key"
#define LAYOUT_AUDIT_KEY "audit.key"
#define LAYOUT_WEBHOOK_KEY "webhook.key"
#define LAYOUT_AUDIT_HEAD "audit.head"
#define LAYOUT_WORKSPACES "workspaces"
#define LAYOUT_VERSIONS "versions"
#define LAYOUT_BACKUPS "backups"
#define LAYOUT_RESTORING ".tadpole-restore-unfinished"
#define LAYOUT_INSTALLING "installing"
#define LAYOUT_DIRECTIVES "directives"
#define LAYOUT_IDENTITY LAYOUT_DIRECTIVES "/IDENTITY.md"
#define LAYOUT_MEMORY LAYOUT_DIRECTIVES "/LONG_TERM_MEMORY.md"
#define LAYOUT_PRICES "prices.json"
#define LAYOUT_MODELS "models.json"
#define LAYOUT_MODEL_STORE "model-store.json"
#define LAYOUT_OLLAMA "ollama/ollama"

/* Remade at every start. */
#define LAYOUT_RUN "run"
#define LAYOUT_UP_LOCK LAYOUT_RUN "/up.lock"
#define LAYOUT_WRITE_LOCK LAYOUT_RUN "/write.lock"
#define LAYOUT_URL LAYOUT_RUN "/url"
#define LAYOUT_RESERVE LAYOUT_RUN "/reserve"
#define LAYOUT_PIDS LAYOUT_RUN "/pids.json"
#define LAYOUT_REDIS_SOCKET LAYOUT_RUN "/redis.sock"
#define LAYOUT_FCGI_SOCKET LAYOUT_RUN "/fcgi.sock"
#define LAYOUT_RELAY_SOCKET LAYOUT_RUN "/relay.sock"

#endif
