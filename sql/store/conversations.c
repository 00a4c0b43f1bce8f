#include "sql/store/conversations.h"

#include <string.h>

#include "lib/text.h"
#include "sql/acting.h"

/* One message and its answer always fit. */
#define MOST_BYTES (32 * KIB)
#define MOST_MESSAGE_BYTES (8 * KIB)
#define MOST_ANSWER_BYTES (20 * KIB)
#define MOST_EXCHANGES 50

/* By its account, since another cluster may have taken the id. */
#define ITS_CLUSTER " clusters c ON c.id = m.cluster_id AND c.account = m.cluster_account"

json_t *conversation_end(struct db *db, const char *mission_id)
{
    return db_row(db,
                  "SELECT cluster_id, outcome IS NOT NULL AS \"ended:bool\","
                  " c.id IS NULL AS \"cluster_gone:bool\", private AS \"private:bool\""
                  " FROM missions m LEFT JOIN" ITS_CLUSTER " WHERE m.id = ?",
                  mission_id);
}

static json_t *exchange_of(const json_t *mission)
{
    const char *answer = json_str(mission, "result");

    if (text_blank(answer))
        answer = strf("[There was no answer. %s]",
                      text_or(json_str(mission, "error"), "The reply was empty."));
    return OBJECT(KV("message", text_clip(json_str(mission, "task"), MOST_MESSAGE_BYTES)),
                  KV("answer", text_clip(answer, MOST_ANSWER_BYTES)));
}

json_t *conversation_before(struct db *db, int64_t mission)
{
    const json_t *own =
        db_row(db, "SELECT follows, cluster_id FROM missions WHERE number = ?", mission);
    json_t *newest_first = json_array();
    size_t bytes = 0;

    for (const json_t *at = own;
         json_get(at, "follows") && json_array_size(newest_first) < MOST_EXCHANGES;) {
        at = db_row(db,
                    "SELECT follows, task, result, error,"
                    " number IN (SELECT mission FROM erasures) AS \"erased:bool\""
                    " FROM missions m JOIN runs r ON r.id = root"
                    " JOIN" ITS_CLUSTER " WHERE m.id = ? AND (NOT private OR c.id = ?)"
                    " AND " IN_REACH("c.id"),
                    json_str(at, "follows"), json_str(own, "cluster_id"));
        if (!at)
            break;
        if (json_bool(at, "erased"))
            continue;

        const json_t *exchange = exchange_of(at);
        bytes += strlen(json_str(exchange, "message")) + strlen(json_str(exchange, "answer"));
        if (bytes > MOST_BYTES)
            break;
        PUSH(newest_first, exchange);
    }
    return json_array_size(newest_first) > 0 ? json_reversed(newest_first) : NULL;
}
