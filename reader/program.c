#include "reader/program.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/buf.h"
#include "lib/clock.h"
#include "lib/text.h"

#define MOST_OUTPUT_BYTES (32 * MIB)
#define MOST_COMPLAINT_BYTES (16 * KIB)

FILE *program_file(const char *bytes, size_t len, struct error *err)
{
    FILE *file = tmpfile();

    if (file && fwrite(bytes, 1, len, file) == len && fseek(file, 0, SEEK_SET) == 0)
        return file;
    fail_errno(err, "It could not be copied to a temporary file");
    if (file)
        (void)fclose(file);
    return NULL;
}

static _Noreturn void become(const char *const *argv, int input, int out, int errs,
                             int64_t deadline)
{
    if (deadline)
        (void)alarm((unsigned)(max64(deadline - clock_steady(), 0) / SECOND) + 1);

    /* Tesseract's threads spin, and slow a small machine down. */
    if (dup2(input, STDIN_FILENO) >= 0 && dup2(out, STDOUT_FILENO) >= 0 &&
        dup2(errs, STDERR_FILENO) >= 0 && setenv("OMP_THREAD_LIMIT", "1", 1) == 0)
        (void)execvp(argv[0], (char *const *)argv);
    _exit(PROGRAM_MISSING);
}

bool program_start(struct program *program, const char *const *argv, FILE *input, int64_t deadline,
                   struct error *err)
{
    int ends[2] = {-1, -1};

    *program = (struct program){.errs = tmpfile()};
    if (!program->errs)
        return fail_errno(err, "It could not be given to %s", argv[0]);
    program->pid = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    if (program->pid == 0)
        become(argv, fileno(input), ends[1], fileno(program->errs), deadline);
    if (program->pid < 0) {
        fail_errno(err, "It could not be given to %s", argv[0]);
        (void)fclose(program->errs);
    } else {
        program->out = must(fdopen(ends[0], "r"));
    }
    for (int i = program->pid > 0; i < 2 && ends[i] >= 0; i++)
        (void)close(ends[i]);
    return program->pid > 0;
}

char *program_read(struct program *program, size_t *len)
{
    struct buf output = BUF(MOST_OUTPUT_BYTES);
    char piece[64 * KIB];

    while (!output.full && !feof(program->out) && !ferror(program->out))
        buf_add(&output, piece, fread(piece, 1, sizeof piece, program->out));

    bool whole = !output.full && !ferror(program->out);
    if (len)
        *len = output.len;
    char *bytes = buf_finish(&output);
    return whole ? bytes : NULL;
}

const char *program_complaints(const struct program *program)
{
    char said[MOST_COMPLAINT_BYTES];

    return text_repair(said, (size_t)max64(pread(fileno(program->errs), said, sizeof said, 0), 0));
}

int program_end(struct program *program)
{
    int status = 0;

    (void)fclose(program->out);
    (void)fclose(program->errs);
    return waitpid(program->pid, &status, 0) > 0 && WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

void program_stop(struct program *program)
{
    (void)kill(program->pid, SIGKILL);
    (void)program_end(program);
}

char *program_output(const char *const *argv, FILE *input, int64_t deadline, size_t *len)
{
    struct program program;
    struct error ignored;

    if (!program_start(&program, argv, input, deadline, &ignored))
        return NULL;

    char *bytes = program_read(&program, len);
    return program_end(&program) == 0 ? bytes : NULL;
}

size_t program_fields(char *line, const char *separators, const char **fields)
{
    size_t count = 0;
    char *rest = NULL;

    for (char *field = strtok_r(line, separators, &rest); field && count < PROGRAM_FIELDS;
         field = strtok_r(NULL, separators, &rest))
        fields[count++] = field;
    return count;
}
