def write_statement(rows: list[list[str]], settings: dict, preferences: dict) -> None:
    """Write a customer's statement: a title line, a line for each row, then a footer.

    `settings` has the service's value for every option:
      "title": the first line
      "separator": what goes between the cells of a row
      "footer_file": the text file that holds the footer
      "output_file": where the statement is written
    `preferences` is the JSON object that the customer posted to change how the statement
    looks, such as {"separator": ";"}. It takes precedence over `settings`.
    """
