// What the demo's <video> plays: a camera or a file.

import {
  CAMERA_GONE,
  DAMAGED_FILE,
  INSECURE_ORIGIN,
  UNPLAYABLE_FILE,
  cameraNotice,
} from "./demo-notices.js";
import { cameraOf } from "./video.js";

const CAMERA = { width: { ideal: 1280 }, height: { ideal: 720 }, frameRate: { ideal: 30 } };

export class Source {
  isOpen = false;
  fileName = null;
  #video;
  #onFault;
  #turn = 0; // a choice that is slow to open must not replace a later one

  constructor(video, onFault) {
    this.#video = video;
    this.#onFault = onFault;
  }

  get cameraId() {
    return this.isOpen ? cameraOf(this.#video)?.getSettings().deviceId : undefined;
  }

  /** Gives whether the camera now plays. */
  async playCamera(deviceId) {
    const turn = this.#release();
    if (!window.isSecureContext) return this.#fail(turn, INSECURE_ORIGIN);
    try {
      const choice = deviceId ? { deviceId: { exact: deviceId } } : { facingMode: "user" };
      const camera = await navigator.mediaDevices.getUserMedia({ video: { ...CAMERA, ...choice } });
      const [track] = camera.getTracks();
      if (turn !== this.#turn) {
        track.stop();
        return false;
      }
      track.onended = () => this.#fail(turn, CAMERA_GONE);
      this.#video.srcObject = camera;
      await this.#video.play();
      return this.#open(turn);
    } catch (error) {
      return this.#fail(turn, cameraNotice(error));
    }
  }

  /** Gives whether the file now plays. */
  async playFile(file) {
    const turn = this.#release();
    this.#video.src = URL.createObjectURL(file);
    this.fileName = file.name;
    try {
      await this.#video.play();
      if (!this.#video.videoWidth) return this.#fail(turn, UNPLAYABLE_FILE);
      return this.#open(turn);
    } catch {
      return this.#fail(turn, UNPLAYABLE_FILE);
    }
  }

  #open(turn) {
    if (turn !== this.#turn) return false;
    this.#video.onerror = () => this.#fail(turn, DAMAGED_FILE);
    this.isOpen = true;
    return true;
  }

  #release() {
    const video = this.#video;
    [this.isOpen, this.fileName] = [false, null];
    video.srcObject?.getTracks().forEach((track) => track.stop());
    URL.revokeObjectURL(video.src);
    video.removeAttribute("src");
    video.srcObject = null;
    return ++this.#turn;
  }

  #fail(turn, notice) {
    if (turn !== this.#turn) return false;
    this.isOpen = false;
    this.#onFault(notice);
    return false;
  }
}
