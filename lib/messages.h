/* messages.h - everything the programs say to each other.
 *
 * All of it travels by Redis publish and subscribe, as MessagePack maps with a "type"; several may
 * share one publication. Redis stores nothing that matters: any message may be lost, and whoever
 * needs an answer sends again. Messages from one sender on one channel stay in order.
 *
 * To the keeper
 *   nudge      {}                                  the store changed; look now
 *   announce   {cluster_id?, events[]}             a handler's, for limited listeners
 *   heartbeat  {worker, slots, sent, seen, runs: [[run, fence]], errands: [{errand, fence}],
 *              replaces?, leaving?, version, key, host, guest, joining}   see joining.h
 *   echo       {sent}                              from itself, to know that it can hear
 *   append     {worker, run, fence, n, facts[], intents[], park?, release?}
 *   read       {worker, run, fence, from}          the next page of a journal
 *   models     {provider, models[] | error, blocked}  the result of a probe
 *   errand_report  {worker, errand, fence, progress?, step?, question?, outcome?}   see errands.h
 *   mcp_news   {worker, server, revision, private, error | protocol | changed}   of an MCP server
 *   replay     {relay, client, topic, after}       a topic's stored frames
 *   deserted   {topic}                             nobody waits for this slow reply any more
 *
 * To one worker
 *   renewed    {sent, fence, lost: [[run, fence]], mail: [run], private, mcp: {id: revision},
 *              lease, terms?}                      answers a heartbeat
 *   refused    {reason}                            likewise, if it may not join
 *   drain      {}                                  from a handler: hand back the runs, and exit
 *   grant      {run, fence, mission, agent, cluster, brief?} + page   a lease
 *   answer     {run, fence, n} + page                                 answers an append
 *   page       {run, fence, from, total, records[], route?}           answers a read
 *   lost       {run, fence}                        the run has ended, parked or moved
 *   probe      {provider, route}                   list this provider's models
 *   errand     {errand, fence, kind, tries, input, route}             a lease on an errand
 *   errand_answer  {errand, fence, step, ...}      answers a report with a step
 *   errand_stop  {errand, fence}                   it has ended or moved
 *   said       {topic, text | data | gone}         from a relay: a two-way client's; see live.h
 *
 * To every worker
 *   poll       {}                                  send a heartbeat now
 *
 * To one relay
 *   replayed   {client, from, frames, data, filler, after, more, end}   see keeper/replays.h
 *
 * To whoever produces topics (see topics.h)
 *   watch      {topics[]}                          somebody is listening to these */
#ifndef TP_MESSAGES_H
#define TP_MESSAGES_H

#define CHANNEL_KEEPER "tadpole:keeper"
#define CHANNEL_WORKERS "tadpole:workers"
#define CHANNEL_WORKER "tadpole:worker:%s"
#define CHANNEL_RELAY "tadpole:relay:%s"
#define CHANNEL_WATCH "tadpole:watch"

/* The one key: the keeper's latest report on itself and the workers, as JSON. It expires. */
#define KEY_STATUS "tadpole:status"

#endif
