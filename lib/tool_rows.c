/* tool_rows.c - the built-in tools; see tools.h. */
#include "lib/code_map.h"
#include "lib/plan.h"
#include "lib/tools.h"

#define PARAMS(...) ((const struct field[]){__VA_ARGS__, {0}})
#define PAGE_DOC "The page of a PDF to start at."
#define PATH_DOC "The path of the file."
#define SEARCH_PARAMS                                                                              \
    PARAMS({"query", FIELD_TEXT, "Words, or a question.", .required = true},                       \
           {"limit", FIELD_INT, "6 if left out.", .min = 1, .max = 20})

const struct tool tools[TOOL_COUNT] = {
    [TOOL_READ_FILE] =
        {
            .name = "read_file",
            .summary = "Read a text, PDF, DOCX, XLSX or image file from the workspace. A long file "
                       "comes in pages.",
            .params =
                PARAMS({"filename", FIELD_LINE, PATH_DOC, .alias = "path", .required = true},
                       {"offset", FIELD_INT, "Where to go on from, as given at the end of a page."},
                       {"page", FIELD_INT, PAGE_DOC},
                       {"as_markdown", FIELD_BOOL, "Give an HTML file's content, not its source."}),
            .reads = "filename",
            .approval = APPROVAL_BY_POLICY,
            .repeatable = true,
            .in_safe_mode = true,
        },
    [TOOL_WRITE_FILE] =
        {
            .name = "write_file",
            .summary = "Create or replace a text file in the workspace.",
            .params = PARAMS({"filename", FIELD_LINE, PATH_DOC, .alias = "path", .required = true},
                             {"content", FIELD_TEXT, "The whole text of the file.",
                              .required = true, .may_be_empty = true}),
            .approval = APPROVAL_UNLESS_AUTO,
            .repeatable = true, /* the same bytes under the same name */
        },
    [TOOL_DELETE_FILE] =
        {
            .name = "delete_file",
            .summary = "Delete one file from the workspace. A person must approve it.",
            .params = PARAMS({"filename", FIELD_LINE, PATH_DOC, .alias = "path", .required = true}),
            .approval = APPROVAL_ALWAYS,
            .repeatable = false, /* the path may hold a new file by then */
        },
    [TOOL_LIST_FILES] =
        {
            .name = "list_files",
            .summary = "List the files in the workspace, with their sizes.",
            .params = PARAMS({"dir", FIELD_LINE, "Only this folder.", .alias = "path"}),
            .approval = APPROVAL_UNLESS_AUTO,
            .repeatable = true,
            .in_safe_mode = true,
        },
    [TOOL_GREP_SEARCH] =
        {
            .name = "grep_search",
            .summary = "Find the lines in the workspace's files that hold some text, in any case.",
            .params = PARAMS({"query", FIELD_LINE, "The text, or a regular expression.",
                              .alias = "pattern", .required = true},
                             {"path", FIELD_LINE, "Only this file or folder.", .alias = "dir"}),
            .reads = "path",
            .approval = APPROVAL_BY_POLICY,
            .repeatable = true,
            .in_safe_mode = true,
        },
    [TOOL_QUERY_TABLE] =
        {
            .name = "query_table",
            .summary = "Run SQL on whole CSV and XLSX files in the workspace, with exact decimals. "
                       "Use it for every total or count. Without sql, it lists tables and columns.",
            .params =
                PARAMS({"sql", FIELD_TEXT, "One SQLite SELECT. ledger.csv is the table ledger.",
                        .alias = "query", .may_be_empty = true},
                       {"filename", FIELD_LINE, "List only this file or folder.", .alias = "path"},
                       {"header_row", FIELD_INT, "Only if the wrong row was taken; 0 for none."},
                       {"decimal_mark", FIELD_LINE, "Only if told that numbers are ambiguous.",
                        .choices = CHOICES(".", ",")},
                       {"date_order", FIELD_LINE, "Only if told that dates are ambiguous.",
                        .choices = CHOICES("dmy", "mdy")}),
            .approval = APPROVAL_BY_POLICY,
            .place = TOOL_ON_LOOP,
            .performer = "table",
            .reads_any = true,
            .repeatable = true,
            .in_safe_mode = true,
        },
    [TOOL_CODE_MAP] =
        {
            .name = "code_map",
            .summary = "Look into the workspace's C, Python, TypeScript, Rust and Go. Give symbol "
                       "for its callers and all that depends on it, or search to find names. "
                       "With neither, it outlines the path.",
            .params = PARAMS({"symbol", FIELD_LINE, "A function, type or Type.method.",
                              .alias = "name"},
                             {"search", FIELD_LINE, "Part of a name.", .alias = "query"},
                             {"path", FIELD_LINE, "Only this file or folder.", .alias = "filename"},
                             {"depth", FIELD_INT,
                              "Steps of dependents: 1 for callers; otherwise 3. "
                              "With only a path, it lists what depends on that.",
                              .max = MAP_MOST_DEPTH}),
            .approval = APPROVAL_BY_POLICY,
            .place = TOOL_ON_LOOP,
            .performer = "map",
            .reads_any = true,
            .repeatable = true,
            .in_safe_mode = true,
        },
    [TOOL_SHARE_FINDING] =
        {
            .name = "share_finding",
            .summary = "Share a checked fact with those above you, and those who start later, in "
                       "this mission.",
            .params = PARAMS({"topic", FIELD_LINE, "What it is about.", .required = true},
                             {"finding", FIELD_TEXT, "The fact.", .required = true}),
            .approval = APPROVAL_BY_POLICY,
            .place = TOOL_IN_KEEPER,
            .in_safe_mode = true,
        },
    [TOOL_ISSUE_ALPHA_DIRECTIVE] =
        {
            .name = "issue_alpha_directive",
            .summary = "Hand work to the chief operating officer, and get back the report.",
            .params = PARAMS({"directive", FIELD_TEXT,
                              "The whole task. The officer sees nothing else that you were told.",
                              .required = true}),
            .approval = APPROVAL_UNLESS_AUTO,
            .place = TOOL_DELEGATES,
            .in_safe_mode = true,
        },
    [TOOL_SPAWN_SUBAGENT] =
        {
            .name = "spawn_subagent",
            .summary = "Hand a task to another agent, and get back the answer. Several calls in "
                       "one turn run at the same time.",
            .params =
                PARAMS({"message", FIELD_TEXT,
                        "The whole task. The agent sees nothing else that you were told.",
                        .required = true},
                       {"agent_id", FIELD_LINE,
                        "A colleague's id, or a new name for a temporary helper."},
                       {"agent_ids", FIELD_LINES, "Several such ids, who each get the same task."},
                       {"role", FIELD_LINE, "A temporary helper's role."},
                       {"tools", FIELD_LINES, "Give a temporary helper only these of your tools."}),
            .approval = APPROVAL_UNLESS_AUTO,
            .place = TOOL_DELEGATES,
            .in_safe_mode = true,
        },
    [TOOL_RECRUIT_SPECIALIST] =
        {
            .name = "recruit_specialist",
            .summary = "Recruit one specialist for a task, and get back the answer.",
            .params =
                PARAMS({"task_description", FIELD_TEXT,
                        "The whole task. The specialist sees nothing else that you were told.",
                        .required = true},
                       {"agent_id", FIELD_LINE,
                        "A colleague's id, or a new name for a temporary helper."},
                       {"role", FIELD_LINE, "A temporary helper's role."}),
            .approval = APPROVAL_UNLESS_AUTO,
            .place = TOOL_DELEGATES,
            .in_safe_mode = true,
        },
    [TOOL_SEND_MISSION_DIRECTIVE] =
        {
            .name = "send_mission_directive",
            .summary = "Hand work to one of your colleagues, and get back the answer.",
            .params = PARAMS({"instruction", FIELD_TEXT,
                              "The whole task. The colleague sees nothing else that you were told.",
                              .required = true},
                             {"agent_id", FIELD_LINE, "The colleague's id.", .required = true}),
            .approval = APPROVAL_UNLESS_AUTO,
            .place = TOOL_DELEGATES,
            .in_safe_mode = true,
        },
    [TOOL_ASK_OPERATOR] =
        {
            .name = "ask_operator",
            .summary = "Ask the person in charge, and wait for the answer. It may take hours, so "
                       "ask only what you cannot find out or safely assume.",
            .params = PARAMS({"question", FIELD_TEXT,
                              "The question, with all that is needed to answer.", .required = true},
                             {"options", FIELD_LINES, "A few short answers to choose from."}),
            .approval = APPROVAL_BY_POLICY,
            .place = TOOL_IN_KEEPER,
            .in_safe_mode = true,
        },
    [TOOL_UPDATE_WORKING_MEMORY] =
        {
            .name = "update_working_memory",
            .summary = "Replace the notes that you are shown at the start of each later task.",
            .params = PARAMS({"memory", FIELD_TEXT, "All that you want to keep, in under 4 KB.",
                              .required = true, .may_be_empty = true}),
            .approval = APPROVAL_BY_POLICY,
            .place = TOOL_IN_KEEPER,
        },
    [TOOL_GET_AGENT_METRICS] =
        {
            .name = "get_agent_metrics",
            .summary = "Read an agent's status, spending, budget and recent outcomes.",
            .params =
                PARAMS({"agent_id", FIELD_LINE, "Its id or name. Leave it out for your own."}),
            .approval = APPROVAL_BY_POLICY,
            .place = TOOL_IN_KEEPER,
            .in_safe_mode = true,
        },
    [TOOL_QUERY_FINANCIAL_LOGS] =
        {
            .name = "query_financial_logs",
            .summary = "Read what this cluster has spent on models, in all and for each of its "
                       "latest missions.",
            .params = PARAMS({"agent_id", FIELD_LINE, "Only the missions given to this agent."},
                             {"limit", FIELD_INT, "10 if left out.", .min = 1, .max = 100}),
            .approval = APPROVAL_BY_POLICY,
            .place = TOOL_IN_KEEPER,
            .in_safe_mode = true,
        },
    [TOOL_REMEMBER] =
        {
            .name = "remember",
            .summary = "Keep a fact for later tasks. It is brought up when it bears on one.",
            .params =
                PARAMS({"text", FIELD_TEXT, "The fact, clear without this task.", .required = true},
                       {"scope", FIELD_LINE,
                        "For yourself (the default), or all who work in this cluster.",
                        .choices = CHOICES("agent", "cluster")}),
            .approval = APPROVAL_UNLESS_AUTO,
            .place = TOOL_IN_KEEPER,
        },
    [TOOL_SEARCH_MEMORY] =
        {
            .name = "search_memory",
            .summary = "Search notes, documents and findings for the best passages. It never gives "
                       "all of a table, so do not total its hits.",
            .params = SEARCH_PARAMS,
            .approval = APPROVAL_BY_POLICY,
            .place = TOOL_IN_KEEPER,
            .searches_memory = true,
            .in_safe_mode = true,
        },
    [TOOL_ARCHIVE_TO_GLOBAL_VAULT] =
        {
            .name = "archive_to_global_vault",
            .summary = "Keep knowledge in the memory that all agents share.",
            .params =
                PARAMS({"content", FIELD_TEXT, "What to keep.", .required = true},
                       {"summary", FIELD_TEXT, "A line to find it by.", .may_be_empty = true}),
            .approval = APPROVAL_UNLESS_AUTO,
            .place = TOOL_IN_KEEPER,
        },
    [TOOL_SEARCH_GLOBAL_VAULT] =
        {
            .name = "search_global_vault",
            .summary = "Search the memory that all agents share.",
            .params = SEARCH_PARAMS,
            .approval = APPROVAL_BY_POLICY,
            .place = TOOL_IN_KEEPER,
            .searches_memory = true,
            .in_safe_mode = true,
        },
    [TOOL_SEARCH_MISSION_KNOWLEDGE] =
        {
            .name = "search_mission_knowledge",
            .summary = "Search the findings shared in this mission.",
            .params = SEARCH_PARAMS,
            .approval = APPROVAL_BY_POLICY,
            .place = TOOL_IN_KEEPER,
            .searches_memory = true,
            .in_safe_mode = true,
        },
    [TOOL_PLAN] =
        {
            .name = "plan",
            .summary = "For a goal with several parts: run a plan of steps, and get back their "
                       "outputs. Each starts as soon as those it depends on are done.",
            .params =
                PARAMS({"goal", FIELD_LINE, "What the plan is for, in a few words."},
                       {"steps", FIELD_OBJECTS, .fields = plan_step_fields, .required = true}),
            .approval = APPROVAL_UNLESS_AUTO,
            .place = TOOL_DELEGATES,
            .in_safe_mode = true,
        },
    [TOOL_READ_OUTPUT] =
        {
            .name = "read_output",
            .summary = "Read more of an earlier tool output that was cut or left out.",
            .params = PARAMS({"id", FIELD_LINE, "Its id, such as 2.1.", .required = true},
                             {"offset", FIELD_INT, "Where to go on from."}),
            .approval = APPROVAL_BY_POLICY,
            .place = TOOL_IN_RUN,
            .repeatable = true,
            .in_safe_mode = true,
        },
    [TOOL_FETCH_URL] =
        {
            .name = "fetch_url",
            .granted_by = (const char *const[]){"web_search", "search_web", NULL},
            .summary = "Read a web page as Markdown, or a text, JSON, XML, CSV, PDF, DOCX or XLSX "
                       "file on the web. "
                       "A long one comes in parts.",
            .params =
                PARAMS({"url", FIELD_LINE, "Its http or https address.", .required = true},
                       {"offset", FIELD_INT, "Where to go on from, as given at the end of a part."},
                       {"page", FIELD_INT, PAGE_DOC}),
            .approval = APPROVAL_UNLESS_ALLOWED,
            .place = TOOL_ON_LOOP,
            .performer = "fetch",
            .repeatable = true,
            .in_safe_mode = true,
        },
    [TOOL_WEB_SEARCH] =
        {
            .name = "web_search",
            .alias = "search_web",
            .summary = "Search the web, and get titles, addresses and excerpts.",
            .params = PARAMS({"query", FIELD_LINE, "What to search for.", .required = true}),
            .approval = APPROVAL_UNLESS_ALLOWED,
            .place = TOOL_ON_LOOP,
            .performer = "search",
            .repeatable = true,
            .in_safe_mode = true,
        },
    [TOOL_CODE_EXECUTE] =
        {
            .name = "code_execute",
            .summary = "Run a program in a sandbox with no network, and get what it prints. It "
                       "starts in the workspace. Only files there last from one call to the next.",
            .params = PARAMS({"code", FIELD_TEXT, "The whole program.", .required = true},
                             {"language", FIELD_LINE, "What it is written in. Shell is bash.",
                              .choices = CHOICES("python", "shell", "node"), .required = true}),
            .permissions = PERMIT_SHELL_EXECUTE,
            .place = TOOL_ON_LOOP,
            .performer = "code",
            .runs_code = true,
        },
    [TOOL_EXECUTE_SHELL] =
        {
            .name = "execute_shell",
            .granted_by = (const char *const[]){"shell", "terminal", NULL},
            .summary =
                "Run a bash command in a sandbox with no network, and get what it prints. It "
                "starts in the workspace. Only files there last from one call to the next.",
            .params = PARAMS({"command", FIELD_TEXT, "The command line.", .required = true}),
            .permissions = PERMIT_SHELL_EXECUTE,
            .place = TOOL_ON_LOOP,
            .performer = "code",
            .runs_code = true,
        },
    [TOOL_SYNTHESIZE_MICRO_SCRIPT] =
        {
            .name = "synthesize_micro_script",
            .summary = "Propose a script as a new tool for later missions. It does not run now, "
                       "and a person must approve it.",
            .params =
                PARAMS({"skill_name", FIELD_LINE, "The tool's name: letters, digits and '_'.",
                        .required = true},
                       {"description", FIELD_TEXT, "What it does, and the arguments that it takes.",
                        .required = true},
                       {"code", FIELD_TEXT,
                        "The whole program. It reads its arguments as JSON from standard input, "
                        "and prints its result. It runs in the workspace, with no network.",
                        .required = true},
                       {"language", FIELD_LINE, "Python if left out.",
                        .choices = CHOICES("python", "shell", "node")},
                       {"schema", FIELD_OBJECT, "The JSON Schema of its arguments."}),
            .approval = APPROVAL_UNLESS_AUTO, /* the proposal itself waits for a person */
            .place = TOOL_IN_KEEPER,
        },
    [TOOL_REFACTOR_SYNTHESIZED_SKILL] =
        {
            .name = "refactor_synthesized_skill",
            .granted_by = CHOICES("synthesize_micro_script"),
            .summary = "Propose new code for a tool that an agent wrote. A person must approve it.",
            .params = PARAMS({"skill_name", FIELD_LINE, "The tool's name.", .required = true},
                             {"new_code", FIELD_TEXT, "The whole program.", .required = true}),
            .approval = APPROVAL_UNLESS_AUTO,
            .place = TOOL_IN_KEEPER,
        },
    [TOOL_ARCHIVE_TO_VAULT] =
        {
            .name = "archive_to_vault",
            .summary = "Keep findings as a Markdown note in the operator's Obsidian vault. A note "
                       "that exists is added to.",
            .params =
                PARAMS({"filename", FIELD_LINE, "The note, such as research/plan.md.",
                        .alias = "path", .required = true},
                       {"content", FIELD_TEXT, "Markdown, without front matter.", .required = true},
                       {"tags", FIELD_LINES, "Words to find it by."}),
            .place = TOOL_ON_LOOP,
            .performer = "note",
            .approval = APPROVAL_UNLESS_ALLOWED,
        },
    [TOOL_NOTIFY_DISCORD] =
        {
            .name = "notify_discord",
            .summary = "Post a message in the team's Discord channel.",
            .params = PARAMS({"message", FIELD_TEXT, "Best kept under 2000 characters.",
                              .required = true}),
            .place = TOOL_ON_LOOP,
            .performer = "discord",
            .approval = APPROVAL_UNLESS_ALLOWED,
        },
    [TOOL_SEND_EMAIL] =
        {
            .name = "send_email",
            .summary = "Send an email.",
            .params =
                PARAMS({"to", FIELD_LINE, "Addresses, with commas between.", .required = true},
                       {"subject", FIELD_LINE, "One line.", .required = true},
                       {"body", FIELD_TEXT, "Plain text.", .required = true},
                       {"attachments", FIELD_LINES, "Paths of files in the workspace."}),
            .place = TOOL_ON_LOOP,
            .performer = "email",
            .approval = APPROVAL_UNLESS_ALLOWED,
            .runs_code = true, /* it may attach a file that the same turn writes */
        },
    [TOOL_READ_CODEBASE_FILE] =
        {
            .name = "read_codebase_file",
            .summary = "Read source code from the workspace, with line numbers. A long file comes "
                       "in pages.",
            .params = PARAMS({"filename", FIELD_LINE, PATH_DOC, .alias = "path", .required = true},
                             {"start_line", FIELD_INT, "1 if left out.", .min = 1},
                             {"end_line", FIELD_INT, "The last line to read.", .min = 1}),
            .reads = "filename",
            .approval = APPROVAL_UNLESS_ALLOWED,
            .repeatable = true,
            .in_safe_mode = true,
        },
    [TOOL_SCRIPT_BUILDER] =
        {
            .name = "script_builder",
            .summary = "Call several of your tools one after another, and get all their results. "
                       "It stops at the first that fails.",
            .params =
                PARAMS(
                    {"steps", FIELD_OBJECTS, "The calls, in order.", .required = true,
                     .fields = PARAMS({"tool", FIELD_LINE, "Its name.", "name", .required = true},
                                      {"params", FIELD_OBJECT, "Its arguments.", "arguments"})}),
            .approval = APPROVAL_UNLESS_AUTO, /* each step then passes the gate by itself */
            .place = TOOL_IN_KEEPER,
            .in_safe_mode = true,
        },
    [TOOL_COMPLETE_MISSION] =
        {
            .name = "complete_mission",
            .summary = "When all the work is done: hand in your final report. If it is accepted, "
                       "it is your answer and your task ends.",
            .params = PARAMS({"final_report", FIELD_TEXT, "The whole report.", .required = true}),
            .approval = APPROVAL_UNLESS_ALLOWED,
            .place = TOOL_IN_KEEPER,
            .in_safe_mode = true,
        },
};
