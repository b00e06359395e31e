from wakeline.cli.output import warn


def command() -> None:
    """Delete the history that keeps the cost of runs whose logs are gone.

    It holds each run's numbers, ids and project name, and no text. Logs are never touched.

    ```
    wakeline forget
    ```
    """
    from wakeline.process.archive import forget

    path = forget()
    warn(f"Deleted {path}" if path else "There is no history to forget.")
