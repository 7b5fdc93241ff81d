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
    char name[17] = "", model[9] = "", room[12] = "", whole[64];
    memcpy(name, device->name, 16);
    memcpy(model, device->model, 8);
    memcpy(room, device->room, 12);
    size_t length = sprintf(whole, "%s (%s)", name, model);
    if (*room)
        length += sprintf(whole + length, " in %s", room);
    if (length >= capacity)
        length = capacity - 1;
    memcpy(label, whole, length);
    label[length] = '\0';
    return length;
}
