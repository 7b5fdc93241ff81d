#include <stddef.h>
#include <stdint.h>
#include <string.h>

int read_name(const uint8_t *packet, size_t size, char *name, size_t capacity)
{
    if (size == 0 || packet[0] > size - 1 || packet[0] > capacity)
        return -1;
    memcpy(name, packet + 1, packet[0]);
    name[packet[0]] = '\0';
    return packet[0];
}
