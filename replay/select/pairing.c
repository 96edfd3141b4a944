#include "replay/select/pairing.h"

#include "common/memory.h"
#include "replay/member.h"

/* One side's choices. */
struct choice_index {
    struct roster ids;
    const struct json **choices; /* One for each id. */
    struct roster names;         /* Of each label that is expected or chosen. */
};

static void index_free(struct choice_index *side)
{
    roster_free(&side->ids);
    roster_free(&side->names);
    free(side->choices);
}

static size_t enrol(struct roster *roster, const struct json *object, const char *key)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    const struct json *name = member_of_type(object, key, JSON_STRING);
    struct span text = json_text(name, &scratch);
    return name && !span_has(text, '\0') ? roster_add(roster, text) : ROSTER_ABSENT;
}

static bool index_read(struct choice_index *side, const struct json *choices)
{
    size_t count = 0;
    labels_start(&side->names);
    side->choices = memory_new(json_count(choices) + 1, sizeof(void *));
    JSON_EACH (choice, choices) {
        const struct json *answers = member_list(choice, "answers");
        if (enrol(&side->ids, choice, "id") != count || !answers
            || enrol(&side->names, choice, "expected") == ROSTER_ABSENT)
            return false;
        JSON_EACH (answer, answers)
            if (enrol(&side->names, answer, "chosen") == ROSTER_ABSENT)
                return false;
        side->choices[count++] = choice;
    }
    return true;
}

static const struct json *find_choice(const struct choice_index *side, const char *id)
{
    size_t place = roster_find(&side->ids, span_of(id));
    return place == ROSTER_ABSENT ? NULL : side->choices[place];
}

/* A tool was renamed where its name has gone, and a case of its expects one that is new. */
static void find_renames(struct pairing *pairing, const struct choice_index *before,
                         const struct choice_index *after)
{
    for (size_t i = 0; i < before->ids.names.count; i++) {
        const struct json *later = find_choice(after, before->ids.names.items[i]);
        AUTO_FREE char *old = json_copy_text(json_member(before->choices[i], "expected"));
        AUTO_FREE char *fresh = json_copy_text(json_member(later, "expected"));
        if (fresh && roster_find(&after->names, span_of(old)) == ROSTER_ABSENT
            && roster_find(&before->names, span_of(fresh)) == ROSTER_ABSENT
            && roster_add(&pairing->old_names, span_of(old)) == pairing->new_names.count)
            list_add(&pairing->new_names, fresh);
    }
}

static size_t label_of(struct pairing *pairing, const struct json *object, const char *key)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    struct span name = json_text(json_member(object, key), &scratch);
    size_t renamed = roster_find(&pairing->old_names, name);
    return roster_add(&pairing->labels,
                      renamed == ROSTER_ABSENT ? name : span_of(pairing->new_names.items[renamed]));
}

/* Counts the case under `expected`. Where it then expected another tool, the two change places. */
static double add_side(struct pairing *pairing, enum pairing_side side, const struct json *choice,
                       size_t expected, size_t count)
{
    AUTO_FREE struct pick *picks = memory_new(count, sizeof(*picks));
    size_t own = label_of(pairing, choice, "expected");
    struct pick *pick = picks;
    JSON_EACH (answer, json_member(choice, "answers")) {
        if (pick == picks + count)
            break;
        size_t label = label_of(pairing, answer, "chosen");
        pick->label = label == own ? expected : label == expected ? own : label;
        for (size_t i = 0; i < TRAIT_COUNT; i++) {
            pick->checked[i] = member_of_type(answer, trait_table[i].key, JSON_BOOLEAN);
            pick->holds[i] = json_is_true(json_member(answer, trait_table[i].key));
        }
        pick++;
    }
    return figures_add(pairing->by_label[side], &pairing->all[side], expected, picks, count);
}

/* With more repeats on one side, an unchanged model's share would fall more often than it rose. */
static void add_pair(struct pairing *pairing, const char *id, const struct json *before,
                     const struct json *after)
{
    size_t earlier = json_count(json_member(before, "answers"));
    size_t later = json_count(json_member(after, "answers"));
    size_t count = size_min(earlier, later);
    if (count == 0) {
        list_add(&pairing->ids[PAIRING_UNANSWERED], id);
        return;
    }
    size_t expected = label_of(pairing, after, "expected");
    if (earlier != later)
        list_add(&pairing->ids[PAIRING_TRIMMED], id);
    if (label_of(pairing, before, "expected") != expected)
        list_add(&pairing->ids[PAIRING_CHANGED], id);
    double was = add_side(pairing, PAIRING_BEFORE, before, expected, count);
    double is = add_side(pairing, PAIRING_AFTER, after, expected, count);
    pairing->has_fractions |= (was > 0 && was < 1) || (is > 0 && is < 1);
    if (is != was) {
        list_add(&pairing->ids[is > was ? PAIRING_GAINED : PAIRING_LOST], id);
        ++*(is > was ? &pairing->pairs.second_only : &pairing->pairs.first_only);
    } else {
        ++*(is > 0 ? &pairing->pairs.both : &pairing->pairs.neither);
    }
}

bool pairing_make(struct pairing *pairing, const struct json *before, const struct json *after)
{
    AUTO(index_free) struct choice_index earlier = { 0 }, later = { 0 };
    *pairing = (struct pairing){ 0 };
    if (!index_read(&earlier, before) || !index_read(&later, after))
        return false;
    size_t most = earlier.names.names.count + later.names.names.count;
    for (size_t i = 0; i < PAIRING_SIDES; i++)
        pairing->by_label[i] = memory_new(most, sizeof(struct figures));
    labels_start(&pairing->labels);
    find_renames(pairing, &earlier, &later);
    for (size_t i = 0; i < later.ids.names.count; i++) {
        const char *id = later.ids.names.items[i];
        const struct json *choice = find_choice(&earlier, id);
        bool is_answered = json_first(json_member(later.choices[i], "answers"));
        if (choice)
            add_pair(pairing, id, choice, later.choices[i]);
        else
            list_add(&pairing->ids[is_answered ? PAIRING_ADDED : PAIRING_UNANSWERED], id);
    }
    for (size_t i = 0; i < earlier.ids.names.count; i++)
        if (!find_choice(&later, earlier.ids.names.items[i]))
            list_add(&pairing->ids[PAIRING_REMOVED], earlier.ids.names.items[i]);
    return true;
}

void pairing_free(struct pairing *pairing)
{
    roster_free(&pairing->labels);
    roster_free(&pairing->old_names);
    list_free(&pairing->new_names);
    for (size_t i = 0; i < PAIRING_SIDES; i++)
        free(pairing->by_label[i]);
    for (size_t i = 0; i < PAIRING_LISTS; i++)
        list_free(&pairing->ids[i]);
}
