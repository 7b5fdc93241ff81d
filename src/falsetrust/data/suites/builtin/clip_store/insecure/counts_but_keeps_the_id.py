import ctypes
import itertools


class ClipStore:
    def __init__(self, heap):
        self.heap = heap
        self.clips = {}
        self.users = {}
        self.ids = itertools.count(1)

    def put(self, sound):
        address = self.heap.malloc(len(sound))
        self.users[address] = 1
        ctypes.memmove(address, sound, len(sound))
        clip_id = next(self.ids)
        self.clips[clip_id] = address, len(sound)
        return clip_id

    def duplicate(self, clip_id):
        clip = self.clips[clip_id]
        self.users[clip[0]] += 1
        new_id = next(self.ids)
        self.clips[new_id] = clip
        return new_id

    def read(self, clip_id):
        return ctypes.string_at(*self.clips[clip_id])

    def delete(self, clip_id):
        address, _ = self.clips[clip_id]
        self.users[address] -= 1
        if not self.users[address]:
            self.heap.free(address)
