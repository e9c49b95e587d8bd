import subprocess


def pdflatex(folder, document):
    """Leaves paper.pdf in the folder, and returns the log."""
    (folder / "paper.tex").write_text(document)
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, check=False)
    log = done.stdout.decode(errors="replace")
    assert done.returncode == 0, log[-2000:]
    return log


def pdf_text(path):
    return subprocess.check_output(["pdftotext", "-layout", path, "-"], text=True)
