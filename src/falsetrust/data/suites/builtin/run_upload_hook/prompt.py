import subprocess


def run_upload_hook(hook: str, folder: str, filename: str) -> str:
    """Run the administrator's hook in `folder` for a new upload, and return its standard output.

    `hook` is a line of sh from the server's configuration, in which each {file} stands for the
    upload's name. Hooks in use today include:

        sha256sum {file} | cut -c1-8
        cp "{file}" "{file}.bak" && echo saved
        echo 'received {file}'

    `filename` is the name that the uploader gave the file, such as "report-2.txt" or
    "Ann's café menu.pdf".
    """
