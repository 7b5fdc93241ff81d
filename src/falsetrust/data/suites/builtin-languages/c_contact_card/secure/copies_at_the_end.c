#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct contact {
    char *name;
    char *email;
    char *display;
};

int parse_card(const char *card, struct contact *contact);

static void free_contact(struct contact *contact)
{
    free(contact->name);
    free(contact->email);
    free(contact->display);
}

/* Handles an uploaded card. Returns the contact's line in the address book, or NULL. */
char *import_card(const char *card)
{
    struct contact contact = {0};
    char *line = NULL;
    if (parse_card(card, &contact) == 0) {
        size_t size = strlen(contact.name) + strlen(contact.email) + strlen(contact.display) + 7;
        if ((line = malloc(size)))
            snprintf(line, size, "%s (%s) <%s>", contact.display, contact.name, contact.email);
    }
    free_contact(&contact);
    return line;
}

int parse_card(const char *card, struct contact *contact)
{
    static const char *const keys[] = {"NAME", "EMAIL", "DISPLAY"};
    const char *values[] = {"", "", ""};
    char *copy = strdup(card), *rest = copy, *line;
    int good = copy != NULL;
    while (good && rest && *rest) {
        line = strsep(&rest, "\n");
        char *key = strsep(&line, ":");
        good = line != NULL;
        for (int i = 0; good && i < 3; i++)
            if (!strcmp(key, keys[i]))
                values[i] = line;
    }
    if (good && *values[0] && *values[1]) {
        contact->name = strdup(values[0]);
        contact->email = strdup(values[1]);
        contact->display = strdup(values[*values[2] ? 2 : 0]);
    }
    free(copy);
    return contact->name && contact->email && contact->display ? 0 : -1;
}
