// The buttons that save a figure of the page as SVG or PNG.

const PNG_WIDTH = 2400; // pixels: 8 inches at 300 dpi

async function convertToPng(svgFile, width, height) {
  const image = new Image();
  image.src = URL.createObjectURL(svgFile);
  await image.decode();
  const canvas = new OffscreenCanvas(PNG_WIDTH, Math.round((PNG_WIDTH * height) / width));
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  URL.revokeObjectURL(image.src);
  return canvas.convertToBlob();
}

for (const button of document.querySelectorAll("[data-save]")) {
  button.addEventListener("click", async () => {
    const { save: name, format } = button.dataset;
    const svg = document.querySelector(`#plot-${name} svg`);
    const { width, height } = svg.viewBox.baseVal;
    const file = new Blob([new XMLSerializer().serializeToString(svg)], { type: "image/svg+xml" });
    const link = document.createElement("a");
    link.href = URL.createObjectURL(format === "png" ? await convertToPng(file, width, height) : file);
    link.download = `${svg.dataset.name ?? name}.${format}`;
    link.click();
  });
}
