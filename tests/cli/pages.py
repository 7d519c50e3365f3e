"""Reading a report's page."""

import html
import re


def words(page, section=None):
    if section:
        page = page.split(f'<section id="{section}">')[1].split("</section>")[0]
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", page)).split())


def members(page):
    lists = re.findall('<p class="members">(.*?)</p>', page, re.S)
    return [re.findall("<span>(.*?)</span>", names) for names in lists]
