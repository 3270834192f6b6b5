/* A module for "subid: imitation" in nsswitch.conf. Like FreeIPA, it gives
 * every account 65,536 ids high up, which /etc/subuid does not list. */
#include <stdbool.h>
#include <stdlib.h>

enum { USER_IDS = 1, COUNT = 65536 };

struct range { unsigned long start, count; };

static unsigned long first(int type) { return 2147483648UL + (type == USER_IDS ? 0 : COUNT); }

int shadow_subid_has_range(const char *owner, unsigned long start, unsigned long count, int type, bool *result) {
    *result = start >= first(type) && start + count <= first(type) + COUNT;
    return 0;
}

int shadow_subid_has_any_range(const char *owner, int type, bool *result) {
    *result = true;
    return 0;
}

int shadow_subid_list_owner_ranges(const char *owner, int type, struct range **ranges, int *count) {
    *ranges = malloc(sizeof **ranges);
    **ranges = (struct range){first(type), COUNT};
    *count = 1;
    return 0;
}

int shadow_subid_find_subid_owners(unsigned long id, int type, unsigned **owners, int *count) {
    *count = 0;
    return 0;
}

void shadow_subid_free(void *memory) { free(memory); }
