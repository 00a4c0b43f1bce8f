#include "lib/vectors.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "lib/arena.h"
#include "lib/order.h"

/* Each row is padded with zeroes to a whole number of these. */
#define LANE 32
#define MOST_CODE 127
#define FIRST_ROOM 256
#define READ_AHEAD 2048

typedef int32_t dot_fn(const int8_t *row, const int8_t *query, size_t width);

struct label {
    int64_t id, group, owner;
    float scale; /* a code times this is the number that it stands for */
};

struct vectors {
    size_t dimensions, width, count, room;
    struct label *labels;
    int8_t *codes;
    dot_fn *dot;
};

static bool avoiding_avx2;

float vector_dot(const float *a, const float *b, size_t dimensions)
{
    double sum = 0;

    for (size_t i = 0; i < dimensions; i++)
        sum += (double)a[i] * b[i];
    return (float)sum;
}

bool vector_normalise(float *vector, size_t dimensions)
{
    float length = sqrtf(vector_dot(vector, vector, dimensions));

    if (!isnormal(length))
        return false;
    for (size_t i = 0; i < dimensions; i++)
        vector[i] /= length;
    return true;
}

/* The inner loop's fixed length lets a compiler use whatever vector instructions there are. */
static int32_t dot_portable(const int8_t *row, const int8_t *query, size_t width)
{
    int32_t sum = 0;

    for (size_t at = 0; at < width; at += LANE)
        for (size_t i = 0; i < LANE; i++)
            sum += row[at + i] * query[at + i];
    return sum;
}

#ifdef __x86_64__
/* AVX2 multiplies unsigned bytes by signed ones, so the query's signs move to the row. Two products
 * of codes within 127 fit the 16 bits that it adds them in. */
__attribute__((target("avx2"))) static int32_t dot_avx2(const int8_t *row, const int8_t *query,
                                                        size_t width)
{
    __m256i sums = _mm256_setzero_si256();

    for (size_t at = 0; at < width; at += LANE) {
        __m256i asked = _mm256_loadu_si256((const __m256i *)(query + at));
        __m256i held = _mm256_loadu_si256((const __m256i *)(row + at));
        __m256i pairs = _mm256_maddubs_epi16(_mm256_abs_epi8(asked), _mm256_sign_epi8(held, asked));

        __builtin_prefetch(row + at + READ_AHEAD);
        sums = _mm256_add_epi32(sums, _mm256_madd_epi16(pairs, _mm256_set1_epi16(1)));
    }
    __m128i four = _mm_add_epi32(_mm256_castsi256_si128(sums), _mm256_extracti128_si256(sums, 1));
    __m128i two = _mm_add_epi32(four, _mm_unpackhi_epi64(four, four));
    return _mm_cvtsi128_si32(two) + _mm_extract_epi32(two, 1);
}
#endif

void vectors_avoid_avx2(bool avoid)
{
    avoiding_avx2 = avoid;
}

struct vectors *vectors_new(size_t dimensions)
{
    struct vectors *set = xalloc(sizeof *set);

    *set = (struct vectors){dimensions, (dimensions + LANE - 1) / LANE * LANE, .dot = dot_portable};
#ifdef __x86_64__
    if (!avoiding_avx2 && __builtin_cpu_supports("avx2"))
        set->dot = dot_avx2;
#endif
    return set;
}

void vectors_free(struct vectors *set)
{
    if (set) {
        free(set->labels);
        free(set->codes);
    }
    free(set);
}

/* Returns the scale. */
static float encode(const struct vectors *set, const float *vector, int8_t *codes)
{
    float largest = 0;

    for (size_t i = 0; i < set->dimensions; i++)
        largest = fabsf(vector[i]) > largest ? fabsf(vector[i]) : largest;
    memset(codes, 0, set->width);
    if (!isnormal(largest))
        return 0;

    float factor = MOST_CODE / largest;
    for (size_t i = 0; i < set->dimensions; i++)
        codes[i] = (int8_t)(vector[i] * factor + copysignf(0.5F, vector[i]));
    return 1 / factor;
}

void vectors_add(struct vectors *set, int64_t id, int64_t group, int64_t owner, const float *vector)
{
    if (set->count == set->room) {
        set->room = set->room ? 2 * set->room : FIRST_ROOM;
        set->labels = must(reallocarray(set->labels, set->room, sizeof *set->labels));
        set->codes = must(realloc(set->codes, set->room * set->width + READ_AHEAD));
    }
    set->labels[set->count] =
        (struct label){id, group, owner, encode(set, vector, set->codes + set->count * set->width)};
    set->count++;
}

void vectors_keep(struct vectors *set, const int64_t *ids, size_t count)
{
    size_t kept = 0;

    for (size_t i = 0; i < set->count; i++) {
        if (!bsearch(&set->labels[i].id, ids, count, sizeof *ids, order_int64))
            continue;
        set->labels[kept] = set->labels[i];
        memmove(set->codes + kept++ * set->width, set->codes + i * set->width, set->width);
    }
    set->count = kept;
}

/* Puts one in place of the root of a heap that has the least similar on top. */
static void displace(struct neighbour *heap, size_t size, struct neighbour better)
{
    size_t at = 0;

    for (size_t child; (child = 2 * at + 1) < size; at = child) {
        child += child + 1 < size && heap[child + 1].similarity < heap[child].similarity;
        if (heap[child].similarity >= better.similarity)
            break;
        heap[at] = heap[child];
    }
    heap[at] = better;
}

static bool is_listed(struct id_list list, int64_t id)
{
    return list.count > 0 && bsearch(&id, list.ids, list.count, sizeof id, order_int64);
}

size_t vectors_scan(const struct vectors *set, const float *query,
                    const struct vector_choice *choice, struct neighbour *nearest, size_t most)
{
    int8_t *codes = scope_alloc_raw(set->width);
    float scale = encode(set, query, codes);
    bool wanted = false;
    size_t found = 0;

    for (size_t i = 0; i < most; i++)
        nearest[i] = (struct neighbour){0, -INFINITY};
    for (size_t i = 0; most > 0 && i < set->count; i++) {
        const struct label *label = &set->labels[i];

        if (i == 0 || label->group != label[-1].group)
            wanted = is_listed(choice->groups, label->group);
        if (!wanted && !is_listed(choice->also, label->owner))
            continue;

        int32_t dot = set->dot(set->codes + i * set->width, codes, set->width);
        float similarity = (float)dot * label->scale * scale;
        if (similarity > nearest[0].similarity && !is_listed(choice->except, label->owner))
            displace(nearest, most, (struct neighbour){label->id, similarity});
    }
    for (size_t i = 0; i < most; i++)
        if (isfinite(nearest[i].similarity))
            nearest[found++] = nearest[i];
    return found;
}
