"""Writes fixtures/. Needs python-docx, openpyxl, XlsxWriter, python-pptx, reportlab and msoffcrypto-tool."""
import datetime as dt
import os

import docx
import openpyxl
import pptx
import xlsxwriter
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from msoffcrypto.format.ooxml import OOXMLFile
from PIL import Image
from reportlab.lib.pdfencrypt import StandardEncryption
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfgen.canvas import Canvas

os.chdir(os.path.join(os.path.dirname(os.path.abspath(__file__)), "fixtures"))
pdfmetrics.registerFont(UnicodeCIDFont("STSong-Light"))


def pdf(name, *pages, **options):
    canvas = Canvas(name, invariant=True, **options)
    for draw in pages:
        draw(canvas)
        canvas.showPage()
    canvas.save()


def terms(canvas):
    canvas.drawString(72, 720, "Rent is due in May.")
    canvas.drawString(72, 700, "Deposit: 900")


def signature(canvas):
    canvas.setFont("STSong-Light", 12)
    canvas.drawString(72, 720, "租金五月到期")
    canvas.acroForm.textfield(name="tenant", value="Dana", x=72, y=600)


def picture(canvas):
    canvas.drawInlineImage(Image.new("L", (8, 8)), 72, 400, 300, 300)


pdf("lease.pdf", terms, signature)
pdf("scan.pdf", picture)
pdf("part-scan.pdf", terms, picture)
pdf("locked.pdf", terms, encrypt="secret")
pdf("no-printing.pdf", terms, encrypt=StandardEncryption("", "owner", canPrint=0))

word = docx.Document()
word.sections[0].header.paragraphs[0].text = "Confidential"
word.add_heading("Lease 租约", 1)
changed = word.add_paragraph("Rent & fees: ")._p
changed.append(parse_xml(f'<w:del {nsdecls("w")}><w:r><w:delText>800</w:delText></w:r></w:del>'))
changed.append(parse_xml(f'<w:ins {nsdecls("w")}><w:r><w:t>900</w:t></w:r></w:ins>'))
word.add_paragraph("Pay on time", "List Number")
word.add_paragraph("No pets", "List Bullet")
word.add_paragraph("Give notice", "List Number")
table = word.add_table(2, 3)
table.cell(0, 0).merge(table.cell(0, 1)).text = "Room"
table.cell(0, 2).text = "Size"
for cell, text in zip(table.rows[1].cells, ["Hall", "", "12"]):
    cell.text = text
word.save("lease.docx")

book = openpyxl.Workbook()
sheet = book.active
sheet.title = "Costs"
sheet.append(["Item", "Day", "Amount", "Share", "Zip", "Paid"])
sheet.append(['Desk, "oak"', dt.date(2024, 2, 1), 0.1 + 0.2, 0.075, 501, True])
sheet.append([])
sheet.append(["椅子", dt.datetime(2024, 3, 4, 9, 30), None, dt.time(8, 15), dt.timedelta(hours=30), "=C2*2"])
sheet["C2"].number_format = '#,##0.00 "days"'
sheet["D2"].number_format = "0.0%"
sheet["E2"].number_format = "00000"
hidden = book.create_sheet("Old")
hidden.sheet_state = "hidden"
hidden["B1"] = "gone"
book.save("costs.xlsx")
with open("costs.xlsx", "rb") as plain, open("locked.xlsx", "wb") as locked:
    OOXMLFile(plain).encrypt("secret", locked)

with xlsxwriter.Workbook("mac.xlsx", {"date_1904": True, "constant_memory": True}) as mac:
    sheet = mac.add_worksheet()
    sheet.write(0, 0, "Due")
    sheet.write_datetime(0, 1, dt.date(2024, 2, 1), mac.add_format({"num_format": 'yyyy"年"m"月"d"日"'}))
    sheet.write_formula(0, 2, "=2*21", None, 42)

deck = pptx.Presentation()
for title in ["Costs", "Plan"]:
    slide = deck.slides.add_slide(deck.slide_layouts[1])
    slide.shapes.title.text = title
run = slide.placeholders[1].text_frame.paragraphs[0].add_run()
run.text = "Ship in May"
run.hyperlink.address = "https://example.com/plan"
slide.notes_slide.notes_text_frame.text = "Mention the risk"
order = deck.slides._sldIdLst
order.insert(0, order[1])
deck.save("plan.pptx")
