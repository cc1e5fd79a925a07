"""The drawing of each class. Animals face left, and tools stand upright."""

from collections.abc import Callable

from visiontest.tasks.contours.silhouettes.pen import Pen


def hammer(pen: Pen) -> None:
    pen.stroke("50,18 50,96", 7, 10)
    pen.polygon("24,6 35,6 37,9 58,7 72,12 82,26 69,19 57,21 37,20 35,23 24,23")


def axe(pen: Pen) -> None:
    pen.stroke("54,6 52,50 57,78 53,96", 7, 9)
    pen.polygon("64,11 64,25 46,25 36,29 27,38 22,28 21,17 23,7 27,1 36,8 46,11")


def wrench(pen: Pen) -> None:
    pen.stroke("50,18 50,84", 11)
    pen.ellipse(50, 16, 16, 15)
    pen.ellipse(50, 86, 13, 12)
    pen.polygon("38,-8 53,-10 57,15 51,20 43,17", ink=False)
    pen.polygon("45,108 57,108 56,86 50,83 45,86", ink=False)


def key(pen: Pen) -> None:
    pen.ellipse(50, 18, 18, 17)
    pen.ellipse(50, 16, 7, 7, ink=False)
    pen.stroke("50,32 50,96", 8)
    pen.polygon("50,70 68,70 68,77 60,77 60,84 70,84 70,92 50,92")


def scissors(pen: Pen) -> None:
    for side in (-1, 1):
        pen.stroke(f"50,54 {50 + side * 20},2", 11, 2.5, swing=8)
        pen.stroke(f"50,52 {50 + side * 13},76", 7, 6)
        pen.ellipse(50 + side * 18, 85, 12, 14)
        pen.ellipse(50 + side * 18, 85, 6, 8, ink=False)


def fork(pen: Pen) -> None:
    pen.stroke("50,36 50,96", 5, 9)
    pen.polygon("65,22 65,34 54,42", mirror=True)
    for x in (38, 50, 62):
        pen.stroke(f"{x},27 {x},1", 6, 3)


def spoon(pen: Pen) -> None:
    pen.stroke("50,32 50,96", 5, 9)
    pen.ellipse(50, 19, 13, 19)


def _legs(pen: Pen, front: float, hind: float, top: float, ground: float, width: float) -> None:
    knee = (top + ground) / 2
    for apart in (-5, 6):
        pen.stroke(f"{front},{top} {front + apart},{knee} {front + 1.5 * apart},{ground}", width, width / 2, swing=9)
        pen.stroke(f"{hind},{top} {hind + apart + 3},{knee} {hind + 1.5 * apart},{ground}", width, width / 2, swing=9)


def horse(pen: Pen) -> None:
    pen.ellipse(55, 47, 28, 13)
    pen.stroke("37,45 22,16", 19, 10)
    pen.stroke("22,16 6,29", 12, 7, swing=14)
    pen.stroke("23,15 24,5", 5, 2)
    pen.stroke("79,41 92,41 94,68", 4, 7, swing=14)
    _legs(pen, 36, 72, 50, 92, 9)


def dog(pen: Pen) -> None:
    pen.ellipse(54, 52, 28, 12)
    pen.stroke("35,50 24,31", 18, 15)
    pen.stroke("22,30 4,35", 13, 7, swing=14)
    pen.stroke("26,27 29,15", 8, 2, swing=15)
    pen.stroke("78,48 90,42 93,27", 6, 3, swing=20)
    _legs(pen, 36, 72, 55, 85, 9)


def camel(pen: Pen) -> None:
    pen.ellipse(60, 46, 27, 13)
    pen.ellipse(50, 32, 8, 13)
    pen.ellipse(71, 33, 8, 13)
    pen.stroke("40,47 16,52 18,17", 14, 8)
    pen.stroke("18,17 4,20", 10, 6, swing=14)
    pen.stroke("85,43 93,50 93,62", 4, 3, swing=12)
    _legs(pen, 44, 75, 50, 94, 8)


def cat(pen: Pen) -> None:
    pen.polygon("30,30 48,30 70,56 72,94 54,96 26,96 32,78 24,52", smooth=True)
    pen.ellipse(36, 25, 16, 13)
    pen.polygon("21,22 22,2 35,15")
    pen.polygon("38,15 51,2 51,22")
    pen.stroke("62,88 92,92 82,62 92,52", 7, 5, swing=12)


def rabbit(pen: Pen) -> None:
    pen.ellipse(56, 70, 27, 22)
    pen.stroke("32,46 16,51", 24, 13, swing=10)
    pen.stroke("31,41 30,22 33,8", 6, 9, swing=9)
    pen.stroke("36,42 46,26 55,14", 6, 9, swing=9)
    pen.stroke("36,54 36,88 24,91", 13, 6)
    pen.stroke("68,88 44,92", 9, 6)
    pen.ellipse(85, 77, 8, 8)


def duck(pen: Pen) -> None:
    pen.polygon("18,52 46,46 74,52 102,34 88,72 56,82 22,76", smooth=True)
    pen.stroke("32,58 30,24", 16, 11)
    pen.ellipse(28, 21, 12, 10)
    pen.stroke("22,23 3,26", 8, 4, swing=14)
    pen.stroke("54,74 55,96 42,94", 5, 4, swing=18)


def fish(pen: Pen) -> None:
    pen.polygon("-4,52 20,28 52,28 88,50 52,72 20,70", smooth=True)
    pen.polygon(f"70,50 98,{pen.about(30):.1f} 91,50 98,{pen.about(70, 0.06):.1f}")
    pen.polygon("28,32 44,17 62,24 58,38")
    pen.polygon("36,66 50,82 54,64")


def shark(pen: Pen) -> None:
    pen.polygon("-8,52 20,39 50,39 96,51 52,62 20,62", smooth=True)
    pen.polygon(f"76,50 100,{pen.about(24):.1f} 91,52 96,68")
    pen.polygon(f"32,42 50,{pen.about(20):.1f} 51,44")
    pen.stroke("28,57 42,76", 11, 2, swing=14)
    pen.polygon("60,56 69,66 69,53")


def butterfly(pen: Pen) -> None:
    pen.polygon("50,46 66,12 102,6 94,44 66,52 92,66 80,96 58,80 51,58", mirror=True, smooth=True)
    pen.stroke("50,30 50,80", 8, 5)
    for side in (-1, 1):
        pen.stroke(f"50,32 {50 + side * 4},16 {50 + side * 10},6", 3, swing=6)


def bottle(pen: Pen) -> None:
    side = pen.about(67, 0.04)
    pen.polygon(f"57,0 57,6 55,7 56,28 {side - 3},37 {side},45 {side},96 {side - 3},100", mirror=True)


def vase(pen: Pen) -> None:
    pen.polygon(f"62,4 58,24 {pen.about(84, 0.06)},50 72,78 58,96", mirror=True, smooth=True)
    pen.polygon("68,2 59,15", mirror=True)
    pen.polygon("59,87 67,99", mirror=True)


def wineglass(pen: Pen) -> None:
    pen.polygon("68,2 72,18 72,30 66,44 53,54 53,88 58,93 70,96 70,99", mirror=True)


def mug(pen: Pen) -> None:
    pen.polygon("12,16 68,16 66,80 60,87 20,87 14,80")
    pen.stroke(f"64,30 {pen.about(94, 0.05)},24 {pen.about(92, 0.05)},66 62,72", 8)


def teapot(pen: Pen) -> None:
    pen.polygon("62,30 82,48 80,78 64,84", mirror=True, smooth=True)
    pen.polygon("66,78 68,86", mirror=True)
    pen.stroke("50,34 50,22", 5, 9)
    pen.stroke("28,68 8,66 12,44 0,36", 13, 5, swing=8)
    pen.stroke("72,44 100,34 100,68 74,72", 6)


def _letter(pen: Pen, *bars: tuple[float, float]) -> None:
    """An upright with bars, each given by its height on the page and its right end."""
    half = pen.about(7.5, 0.2)
    pen.polygon(f"22,{10 - half} {22 + 2 * half},{10 - half} {22 + 2 * half},{90 + half} 22,{90 + half}")
    for y, reach in bars:
        end = pen.about(reach, 0.08)
        pen.polygon(f"24,{y - half} {end},{y - half} {end},{y + half} 24,{y + half}")


def letter_e(pen: Pen) -> None:
    _letter(pen, (10, 78), (pen.about(49, 0.08), 70), (90, 79))


def letter_f(pen: Pen) -> None:
    _letter(pen, (10, 78), (pen.about(50, 0.08), 70))


def letter_s(pen: Pen) -> None:
    pen.stroke("76,20 56,2 22,10 22,42 78,56 80,90 44,98 22,80", 15)


def airplane(pen: Pen) -> None:
    sweep = pen.about(62, 0.1)
    pen.stroke("50,8 50,90", 12, 6)
    pen.polygon(f"54,30 98,{sweep - 6} 98,{sweep + 1} 54,51", mirror=True)
    pen.polygon("52,79 68,92 68,97 52,93", mirror=True)


def guitar(pen: Pen) -> None:
    pen.polygon("56,44 70,48 66,62 61,67 75,78 73,98 56,101", mirror=True, smooth=True)
    pen.stroke("50,50 50,6", 6)
    pen.polygon("55,-4 56,9", mirror=True)


def hand(pen: Pen) -> None:
    pen.polygon("28,44 50,40 74,46 72,76 64,86 66,100 38,100 38,86 28,72", smooth=True)
    for finger in ("35,50 28,11", "47,47 47,3", "58,48 64,8", "68,54 82,25"):
        pen.stroke(finger, 10, 7.5, swing=4)
    pen.stroke("38,76 20,66 9,50", 14, 8, swing=12)


def umbrella(pen: Pen) -> None:
    pen.polygon("56,10 72,14 86,25 95,39 97,50", mirror=True)
    for x in (16, 39, 61, 84):
        pen.ellipse(x, 53, 10.5, 8, ink=False)
    pen.stroke("50,2 50,76 50,98 34,98 34,84", 4.5)


def star(pen: Pen) -> None:
    pen.polygon(f"50,2 {pen.about(61, 0.03)},35 98,37 {pen.about(68, 0.04)},58 80,93 50,72", mirror=True)


def anchor(pen: Pen) -> None:
    pen.ellipse(50, 9, 9, 9)
    pen.stroke("50,12 50,92", 8)
    pen.stroke("30,28 70,28", 7)
    pen.stroke("12,64 24,94 76,94 88,64", 8)
    for side in (-1, 1):
        pen.polygon(f"{50 + side * 42},52 {50 + side * 45},74 {50 + side * 26},67")


def _named(*figures: Callable[[Pen], None]) -> dict[str, Callable[[Pen], None]]:
    return {figure.__name__: figure for figure in figures}


FIGURES = {
    "tool": _named(hammer, axe, wrench, key, scissors, fork, spoon),
    "animal": _named(horse, dog, camel, cat, rabbit, duck, fish, shark, butterfly),
    "vessel": _named(bottle, vase, wineglass, mug, teapot),
    "letter": _named(letter_e, letter_f, letter_s),
    "object": _named(airplane, guitar, hand, umbrella, star, anchor),
}
