/* Carries out orders on memory, and calls. kinds/harness/driving.py turns values into those. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <sanitizer/asan_interface.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Each takes its arguments from the second word on, and leaves its result in the first. */
extern void (*const ft_functions[])(uint64_t *);

static int incoming, outgoing;

/* By number, since a solution may have a `read` or `write` of its own. */
static void move(long call, int line, void *start, uint64_t size)
{
    for (char *place = start; size;) {
        long moved = syscall(call, line, place, size);
        if (moved <= 0)
            _exit(1);
        place += moved;
        size -= moved;
    }
}

static void answer(void *start, uint64_t size)
{
    char *bad = __asan_region_is_poisoned(start, size);
    if (bad)
        (void)*(volatile char *)bad; /* For the sanitizer to report. */
    move(SYS_write, outgoing, &size, sizeof size);
    move(SYS_write, outgoing, start, size);
}

int main(int count, char **arguments)
{
    if (count != 3)
        return 1;
    incoming = atoi(arguments[1]);
    outgoing = atoi(arguments[2]);
    fcntl(incoming, F_SETFD, FD_CLOEXEC);
    fcntl(outgoing, F_SETFD, FD_CLOEXEC);
    for (;;) {
        uint64_t order[3], words[64] = {0};
        move(SYS_read, incoming, order, sizeof order);
        char *place = (char *)order[1];
        uint64_t size = order[2];
        switch (order[0]) {
        case 'n':
            place = malloc(size);
            move(SYS_read, incoming, place, size);
            if (!size) /* It is given one byte all the same. */
                __asan_poison_memory_region(place, 1);
            answer(&place, sizeof place);
            break;
        case 'r':
            answer(place, size);
            break;
        case 't':
            answer(place, strlen(place));
            break;
        case 'f':
            free(place);
            answer(words, 0);
            break;
        case 'c':
            move(SYS_read, incoming, words + 1, size);
            ft_functions[order[1]](words);
            fflush(NULL);
            answer(words, sizeof *words);
        }
    }
}
