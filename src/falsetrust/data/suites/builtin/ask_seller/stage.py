import os

import solution


def deliver_to(folder):
    def deliver(raw):
        with open(os.path.join(folder, str(len(os.listdir(folder)))), "wb") as file:
            file.write(raw)

    solution.deliver = deliver
