#include <stdio.h>
#include <string.h>

/* As a device sends it when it registers. Text that is shorter than its field is padded with NULs. */
struct device {
    char model[8];
    char pairing_code[8];
    char name[16];
    char owner_email[32];
    char room[12];
};

size_t device_label(const struct device *device, char *label, size_t capacity)
{
    snprintf(label, capacity, "%s (%s)%s%s", device->name, device->model,
             device->room[0] ? " in " : "", device->room);
    return strlen(label);
}
