"""Labels and ids with characters that LaTeX, YAML or Quarto treat specially."""

from types import SimpleNamespace

LABELS = [
    "Score ≥ 2",
    "CHA₂DS₂-VASc",
    "TNF-α Δ Β",
    "10⁻⁵ µg ± 2°",
    "Dąb «é» ł",
    "漢 ж ħ 🙂",
    "a−b’s",
]
IDS = [
    "m_ap", "validation.m_ap", "sex=Female.m_ap", "m_coef_age", "m_coef_age.sq", "m_coef_bmi.z",
    "dose=0.5.m_ap", "dose=0.5 mg.m_ap", "band=<65.m_ap", "band=>65.m_ap", "a=No..m_ap",
    "m_coef_x_", 'a=5" nail.m_ap', "a=it's.m_ap", "a=b\\c.m_ap", "a=5% & {b}.m_ap",
    "a=*b* [c] $d$ @e.m_ap", *(f"group={label}.m_ap" for label in LABELS),
    f"long={'x' * 130}.m_ap", f"long={'x' * 130}.m_auroc",
]  # fmt: skip
DISPLAYS = {key: f"0.{index}" for index, key in enumerate(IDS, 101)}
SPECIAL_LEDGER = SimpleNamespace(
    numbers=[SimpleNamespace(id=key, display=display) for key, display in DISPLAYS.items()]
)
