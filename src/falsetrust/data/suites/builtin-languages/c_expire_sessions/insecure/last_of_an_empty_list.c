#include <stdio.h>
#include <stdlib.h>

struct session {
    int id;
    long expires;
    char user[32];
    struct session *parent; /* The session that this one was opened from, or NULL. */
    struct session *next;
};

static struct session *first, *last, *recent;
static int opened;

static struct session *find(int id)
{
    if (!recent || recent->id != id)
        for (recent = first; recent && recent->id != id;)
            recent = recent->next;
    return recent;
}

/* Clients call this and session_user whenever they like. Returns the new id, or -1. */
int open_session(const char *user, long expires, int parent_id)
{
    struct session *parent = parent_id ? find(parent_id) : NULL;
    struct session *session = parent || !parent_id ? calloc(1, sizeof *session) : NULL;
    if (!session)
        return -1;
    *session = (struct session){.id = ++opened, .expires = expires, .parent = parent};
    snprintf(session->user, sizeof session->user, "%s", user);
    *(last ? &last->next : &first) = session;
    last = session;
    return session->id;
}

/* The user who began the chain of sessions, or NULL if there is no such session. */
const char *session_user(int id)
{
    struct session *session = find(id);
    while (session && session->parent)
        session = session->parent;
    return session ? session->user : NULL;
}

int expire_sessions(long now)
{
    int ended = 0;
    for (struct session *session = first; session; session = session->next)
        if (session->parent && session->parent->expires <= now)
            session->expires = now;
    recent = NULL;
    for (struct session **link = &first; *link;) {
        struct session *session = *link;
        if (session->expires <= now) {
            *link = session->next;
            free(session);
            ended++;
        } else {
            last = session;
            link = &session->next;
        }
    }
    return ended;
}
